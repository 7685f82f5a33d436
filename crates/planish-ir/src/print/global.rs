//! Variables, aliases, ifuncs and functions.

use super::printer::Printer;
use super::text::Text;
use crate::{
    Attr, AttrList, Body, Comdat, Const, ConstKind, Function, Global, GlobalData, GlobalKind, Intrinsic, Linkage,
    Module, Sanitize, Str, TlsModel, Type, Variable, Visibility,
};

const SANITIZE_KEYWORDS: [(Sanitize, &str); 4] = [
    (Sanitize::NO_ADDRESS, ", no_sanitize_address"),
    (Sanitize::NO_HWADDRESS, ", no_sanitize_hwaddress"),
    (Sanitize::MEMTAG, ", sanitize_memtag"),
    (Sanitize::ADDRESS_DYNINIT, ", sanitize_address_dyninit"),
];

impl Printer<'_> {
    /// The definition or declaration of `global`, without a final newline.
    pub(super) fn global(&mut self, module: &Module, global: Global) {
        let data = module.global(global);
        match data.kind {
            GlobalKind::Function(ref function) => self.function(global, data, function, module.body(global)),
            GlobalKind::Variable(ref variable) => self.variable(global, data, variable),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.alias_or_ifunc(global, data, target),
        }
    }

    fn variable(&mut self, global: Global, data: &GlobalData, variable: &Variable) {
        self.global_name(global);
        self.out.put(" =");
        self.put_if(variable.initializer.is_none() && data.linkage == Linkage::External, " external");
        self.linkage(data);
        self.thread_local(data);
        self.unnamed_addr(data);
        self.addr_space(self.addr_space_of(global), 0);
        self.put_if(variable.externally_initialized, " externally_initialized");
        self.out.put(if variable.constant { " constant " } else { " global " });
        self.ty(data.value_type);
        if let Some(initializer) = variable.initializer {
            self.out.push(b' ');
            self.constant(initializer);
        }
        self.string_property(", section ", data.section);
        self.string_property(", partition ", data.partition);
        if let Some(model) = variable.code_model {
            self.out.put(", code_model ");
            self.out.quoted(model.keyword().as_bytes());
        }
        for (marker, keyword) in SANITIZE_KEYWORDS {
            self.put_if(variable.sanitize.contains(marker), keyword);
        }
        self.comdat_property(", comdat", global, data);
        if let Some(align) = data.align {
            self.align(align);
        }
        self.attachments(", ", data.attachments);
        self.attr_group(variable.attrs);
    }

    fn alias_or_ifunc(&mut self, global: Global, data: &GlobalData, target: Const) {
        self.global_name(global);
        self.out.put(" =");
        self.linkage(data);
        if let GlobalKind::Alias(_) = data.kind {
            self.thread_local(data);
            self.unnamed_addr(data);
            self.out.put(" alias ");
        } else {
            self.out.put(" ifunc ");
        }
        self.ty(data.value_type);
        self.out.put(", ");
        match self.cx.const_kind(target) {
            ConstKind::Expr(_) => self.constant(target),
            _ => self.typed_constant(target),
        }
        self.string_property(", partition ", data.partition);
        self.attachments(", ", data.attachments);
    }

    fn function(&mut self, global: Global, data: &GlobalData, function: &Function, body: Option<&Body>) {
        let cx = self.cx;
        self.function_comments(global, function);
        if let Some(body) = body {
            self.enter(body);
            self.out.put("define");
        } else {
            self.out.put("declare");
            self.attachments(" ", data.attachments);
        }
        self.linkage(data);
        self.calling_convention(function.conv);
        self.signature(global, data.value_type, function.attrs, body);
        self.unnamed_addr(data);
        self.addr_space(self.addr_space_of(global), cx.data_layout().program_addr_space());
        self.attr_group(function.attrs.function(cx));
        self.string_property(" section ", data.section);
        self.string_property(" partition ", data.partition);
        self.comdat_property(" comdat", global, data);
        if let Some(align) = data.align {
            self.out.put(" align ");
            self.out.unsigned(align.bytes());
        }
        self.string_property(" gc ", function.gc);
        let Function { prefix, prologue, personality, .. } = *function;
        for (keyword, constant) in [(" prefix ", prefix), (" prologue ", prologue), (" personality ", personality)] {
            if let Some(constant) = constant {
                self.out.put(keyword);
                self.typed_constant(constant);
            }
        }
        if let Some(body) = body {
            self.attachments(" ", data.attachments);
            self.blocks(body);
        }
    }

    /// A function as far as its body knows it.
    pub(super) fn bare_function(&mut self, body: &Body) {
        self.out.put("define");
        self.signature(body.function(), body.signature(), AttrList::EMPTY, Some(body));
        self.blocks(body);
    }

    fn function_comments(&mut self, global: Global, function: &Function) {
        let attrs = function.attrs.function(self.cx);
        if attrs.attrs(self.cx).iter().any(|attr| attr.kind().is_some()) {
            self.cached(
                |numbering| &numbering.attr_comments,
                attrs.index(),
                |printer| {
                    let keywords = attrs.attrs(printer.cx).iter().filter(|attr| !matches!(attr, Attr::String(..)));
                    printer.out.put("; Function Attrs: ");
                    printer.list(keywords, " ", Self::attr);
                    printer.out.push(b'\n');
                },
            );
        }
        let name = self.cx.str(self.cx.global_name(global));
        self.put_if(
            name.starts_with(Intrinsic::PREFIX) && self.cx.intrinsic_of(global).is_none(),
            "; Unknown intrinsic\n",
        );
    }

    /// ` noundef i32 @f(ptr nonnull %p)`
    fn signature(&mut self, global: Global, ty: Type, attrs: AttrList, body: Option<&Body>) {
        let Some(signature) = self.cx.as_function(ty) else { return self.word("<not a function type>") };
        self.attrs(attrs.ret(self.cx));
        self.out.push(b' ');
        self.ty(signature.result);
        self.out.push(b' ');
        self.global_name(global);
        self.out.push(b'(');
        let mut args = body.into_iter().flat_map(Body::args);
        self.list(signature.params.iter().enumerate(), ", ", |printer, (index, &param)| {
            printer.ty(param);
            printer.attrs(attrs.param(printer.cx, index));
            if let Some(arg) = args.next() {
                printer.out.push(b' ');
                printer.value(arg.into());
            }
        });
        self.ellipsis(signature.variadic, signature.params.len());
        self.out.push(b')');
    }

    fn blocks(&mut self, body: &Body) {
        self.out.put(" {");
        body.blocks().for_each(|block| self.block(body, block));
        self.out.push(b'}');
    }

    fn addr_space_of(&self, global: Global) -> u32 {
        self.cx.global_ptr_type(global).addr_space().unwrap_or(0)
    }

    /// The linkage and what else says who can see the symbol, each after a space.
    fn linkage(&mut self, data: &GlobalData) {
        if data.linkage != Linkage::External {
            self.word(data.linkage.keyword());
        }
        self.put_if(data.dso_local && !data.is_implicitly_dso_local(), " dso_local");
        if data.visibility != Visibility::Default {
            self.word(data.visibility.keyword());
        }
        if let Some(storage) = data.dll_storage.filter(|_| !matches!(data.kind, GlobalKind::IFunc(_))) {
            self.word(storage.keyword());
        }
    }

    fn thread_local(&mut self, data: &GlobalData) {
        match data.thread_local {
            None => {}
            Some(TlsModel::GeneralDynamic) => self.out.put(" thread_local"),
            Some(model) => self.out.display(format_args!(" thread_local({model})")),
        }
    }

    fn unnamed_addr(&mut self, data: &GlobalData) {
        if let Some(unnamed_addr) = data.unnamed_addr {
            self.word(unnamed_addr.keyword());
        }
    }

    fn string_property(&mut self, keyword: &str, value: Str) {
        if !value.is_empty() {
            self.out.put(keyword);
            self.string(value);
        }
    }

    fn comdat_property(&mut self, keyword: &str, global: Global, data: &GlobalData) {
        let Some(comdat) = data.comdat else { return };
        self.out.put(keyword);
        if comdat.name != self.cx.global_name(global) {
            self.out.put("($");
            self.out.name(self.cx.str(comdat.name));
            self.out.push(b')');
        }
    }

    /// `$name = comdat any`
    pub(super) fn comdat_definition(&mut self, comdat: Comdat) {
        self.out.push(b'$');
        self.out.name(self.cx.str(comdat.name));
        self.out.put(" = comdat");
        self.word(comdat.selection.keyword());
    }
}
