# Makes one unsound step throughout a program of classes, for .ci/arc-catches.
# Usage: awk -v step=STEP -f unsound.awk MODULE MODULE, where MODULE is text for Apple's ABI, after sroa.
#
# Most steps call a method of the base class A directly, behind a test of the receiver's class. That alone is the step
# `none`, which is sound. The others are:
#
#   override    the test is for the subclass B       initialize  it is for A's metaclass, initialized or not
#   proxy       it is for a proxy                    category    A's categories are ignored
#   nil         it is for nil                        cmd         `_cmd` is the selector's name before it was uniqued
#   ivar        a loaded instance variable is not retained
#   receiver    a getter's result is released before the message to it, not after

# What `pattern` matches in `text`, less so many characters at each end.
function part(text, pattern, before, after) {
    return match(text, pattern) ? substr(text, RSTART + before, RLENGTH - before - after) : ""
}

function operand(line) { return part(line, "\\(ptr %[0-9]+\\)", 5, 1) }

function call_directly(line,    arguments, receiver, selector, name, prefix, side, method, class, tested, id) {
    split(part(line, "@objc_msgSend\\(.*", 14, 0), arguments, /[,)] ?/)
    receiver = arguments[1]; selector = arguments[2]
    sub(/ noundef/, "", receiver); sub(/.* /, "", selector)
    name = text[string[loaded[selector]]]
    prefix = part(name, "^P[0-9]+_", 0, 0)
    side = step == "initialize" ? "+" : "-"
    method = side "[" prefix "A " name "]"
    class = step == "override" ? prefix "B" : step == "proxy" ? "Relay" : prefix "A"
    if (!(method in defined) || !(class in defined)) return line
    if (step != "category" && (side "[" prefix "A(" prefix "Extra) " name "]") in defined) return line

    tested = step == "nil" ? "null" : "@\"OBJC_" (side == "+" ? "META" : "") "CLASS_$_" class "\""
    id = ++sends
    print "  %class" id " = call ptr @object_getClass(" receiver ")"
    print "  %hit" id " = icmp eq ptr %class" id ", " tested
    print "  %callee" id " = select i1 %hit" id ", ptr @\"\\01" method "\", ptr @objc_msgSend"
    if (step == "cmd") {
        print "  %cmd" id " = select i1 %hit" id ", ptr " string[loaded[selector]] ", ptr " selector
        sub(", ptr noundef " selector, ", ptr noundef %cmd" id, line)
    }
    sub(/@objc_msgSend/, "%callee" id, line)
    return line
}

function write_function(    i, line, next_line) {
    for (i = 1; i <= count; i++) {
        line = lines[i]; next_line = i < count ? lines[i + 1] : ""
        if (step == "ivar") {
            if (line ~ /@llvm.objc.release/ && operand(line) in droppable) continue
            if (part(line, "^  %[0-9]+", 2, 0) in droppable)
                line = part(line, "^.* = ", 0, 0) "freeze ptr " operand(line)
        } else if (step == "receiver") {
            if (next_line ~ /@llvm.objc.release/ && operand(next_line) in gotten &&
                index(line, "@objc_msgSend(ptr noundef " operand(next_line) ",")) print lines[++i]
        } else if (line ~ /@objc_msgSend\(/) {
            line = call_directly(line)
        }
        print line
    }
    count = 0
    split("", loaded); split("", addresses); split("", ivars); split("", droppable); split("", gotten)
}

BEGIN { defined["Relay"] }

NR == FNR {
    if (/^@OBJC_METH_VAR_NAME/) text[$1] = part($0, "c\".*\\\\00\"", 2, 4)
    if (/^@OBJC_SELECTOR_REFERENCES/) string[$1] = part($0, "@OBJC_METH_VAR_NAME[^,]*", 0, 0)
    if (/^@"OBJC_CLASS_/) defined[part($1, "_\\$_.*", 3, 1)]
    if (/^define /) defined[part($0, "[-+]\\[.*\\]", 0, 0)]
    next
}

/^define /, /^}/ {
    lines[++count] = $0
    if (/= load ptr, ptr @OBJC_SELECTOR_REFERENCES/) loaded[$1] = part($0, "@[^,]*", 0, 0)
    if (/attachedcall/ && text[string[loaded[part($0, "%[0-9]+\\) \\[", 0, 3)]]] ~ /_p(roperty)?[0-9]$/) gotten[$1]
    if (/= getelementptr inbounds i8/) addresses[$1]
    if (/= load ptr, ptr %/ && part($6, "%[0-9]+", 0, 0) in addresses) ivars[$1]
    if (/= phi ptr/ && $6 ~ /^%/ && part($6, "%[0-9]+", 0, 0) in ivars) ivars[$1]
    if (/= call ptr @llvm.objc.retain\(/ && operand($0) in ivars) droppable[$1]
    # A count that is handed on is not released here.
    if (/ (phi|store|ret) ptr |autorelease|storeStrong/)
        for (i = 2; i <= NF; i++) delete droppable[part($i, "^%[0-9]+", 0, 0)]
    if (/^}/) write_function()
    next
}

{ print }

END { print "declare ptr @object_getClass(ptr)\n@\"OBJC_CLASS_$_Relay\" = external global ptr" }
