//! The names that `"vector-function-abi-variant"` lists.

/// A name in the vector function ABI: `_ZGV<isa><mask><lanes><params>_<scalar>`, and perhaps `(<redirection>)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorAbiName<'a> {
    /// The letter of the instruction set; `None` for `_LLVM_`, which stands for any.
    pub isa: Option<char>,
    /// Whether a last parameter, which is not among [`Self::params`], says which lanes run.
    pub is_masked: bool,
    /// How many calls it does the work of; `None` for a scalable vector.
    pub lanes: Option<u32>,
    /// The function to call: the redirection, or else the whole name.
    pub vector_name: &'a str,
    params: &'a str,
}

impl<'a> VectorAbiName<'a> {
    /// `None` if `name` is malformed.
    pub fn parse(name: &'a str) -> Option<Self> {
        let rest = name.strip_prefix("_ZGV")?;
        let (isa, rest) = match rest.strip_prefix("_LLVM_") {
            Some(rest) => (None, rest),
            None => (rest.chars().next(), rest.get(1..)?),
        };
        let is_masked = rest.starts_with('M');
        let (shape, names) = rest.strip_prefix(['M', 'N'])?.split_once('_')?;
        let (lanes, params) = match shape.strip_prefix('x') {
            Some(params) => (None, params),
            None => {
                let (lanes, params) = shape.split_at(shape.find(|letter: char| !letter.is_ascii_digit())?);
                (Some(lanes.parse().ok().filter(|&lanes| lanes > 0)?), params)
            }
        };
        let (scalar_name, vector_name) = match names.split_once('(') {
            Some((scalar, vector)) => (scalar, vector.strip_suffix(')')?),
            None => (names, isa.and(Some(name))?),
        };
        let parsed = Self { isa, is_masked, lanes, vector_name, params };
        let is_complete = ![params, scalar_name, vector_name].contains(&"");
        (is_complete && parsed.params().all(|letter| "vulRLU".contains(letter))).then_some(parsed)
    }

    /// A letter for each parameter: `v` for a vector, `u` for one value for all lanes, and others for linear ones.
    pub fn params(&self) -> impl Iterator<Item = char> + use<'a> {
        // Steps and alignments follow a parameter's letter.
        self.params.chars().filter(|letter| !matches!(letter, 's' | 'n' | 'a' | '0'..='9'))
    }
}
