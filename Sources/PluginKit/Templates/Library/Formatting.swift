import HubCore

/// Bounds the work of one format. The size of its result does not, since a field such as `%.0s` prints nothing.
private struct FormatWork {
    private var total = 0

    /// `searched` is the number of values among which the field's was looked up.
    mutating func add(_ value: Value, searched: Int) throws {
        total += value.text.utf8.count + searched
        if total > 2 * TemplateLimit.textBytes { throw TemplateLimit.tooLong }
    }
}

/// Python's `"%.1f" % value`.
func percentFormatted(_ format: String, _ values: [Value]) throws -> String {
    var rest = format[...]
    var values = values[...]
    var result = ""
    var work = FormatWork()
    while let mark = rest.firstIndex(of: "%") {
        result += rest[..<mark]
        rest = rest[mark...].dropFirst()
        let name = rest.first == "(" ? rest.dropFirst().prefix { $0 != ")" } : nil
        let options = rest.dropFirst(name.map { $0.count + 2 } ?? 0).prefix { "-+ 0123456789.".contains($0) }
        let kind = rest[options.endIndex...].first
        rest = rest[options.endIndex...].dropFirst()
        guard let value = kind == "%" ? "%" : name.map({ values.first?[String($0)] }) ?? values.popFirst() else {
            throw Failure("a format has too few values")
        }
        try work.add(value, searched: values.first?.pairs?.count ?? 0)
        result += try formatted(value, options: String(options), kind: kind == "%" ? "s" : kind ?? "?")
        if result.utf8.count > TemplateLimit.textBytes { throw TemplateLimit.tooLong }
    }
    guard values.allSatisfy({ $0.pairs != nil }) else { throw Failure("a format has too many values") }
    return result + rest
}

/// Python's `"{:.1f}".format(value)`.
func braceFormatted(_ call: Call) throws -> String {
    var rest = try call.string("self")[...]
    var next = 0
    var result = ""
    var work = FormatWork()
    while let letter = rest.popFirst() {
        guard letter == "{", rest.first != "{" else {
            if "{}".contains(letter), rest.first == letter { rest.removeFirst() }
            result.append(letter)
            continue
        }
        let field = rest.prefix { $0 != "}" }
        let name = String(field.prefix { $0 != ":" })
        rest = rest.dropFirst(field.count + 1)
        if name.isEmpty { next += 1 }
        let place = name.isEmpty ? next : UInt16(name).map { Int($0) + 1 }
        guard let value = place.map({ call.positional.dropFirst($0).first }) ?? call[name] else {
            throw Failure("a format has no value for {\(field.abridged(to: 30))}")
        }
        try work.add(value, searched: call.named.count)
        result += try formatted(value, specification: field.dropFirst(name.count + 1))
        if result.utf8.count > TemplateLimit.textBytes { throw TemplateLimit.tooLong }
    }
    return result
}

private func formatted(_ value: Value, specification: Substring) throws -> String {
    if specification.isEmpty { return value.text }
    if case .time(let time) = value { return time.formatted(String(specification)) }
    guard specification.count < 20 else { throw Failure("a format is too long") }
    if specification.last == "%" {
        return try formatted(value.applying("*", to: .int(100)), specification: specification.dropLast() + "f") + "%"
    }
    if specification.first == "," {
        let text = try formatted(value, specification: specification.dropFirst())
        let digits = text.drop { $0 == "-" }.prefix(while: \.isNumber)
        let grouped = digits.enumerated().map { ($0 > 0 && (digits.count - $0) % 3 == 0 ? "," : "") + String($1) }
        return text[..<digits.startIndex] + grouped.joined() + text[digits.endIndex...]
    }
    var options = specification
    let hasFill = options.dropFirst().first.map("<>^".contains) == true
    let fill = hasFill ? options.removeFirst() : " "
    let alignment = options.first.map("<>^".contains) == true ? options.removeFirst() : nil
    let plainKind: Character = value.int != nil ? "d" : value.number != nil && options.contains(".") ? "g" : "s"
    let kind = options.last?.isLetter == true ? options.removeLast() : plainKind
    guard let alignment = alignment ?? (value.string == nil ? nil : "<") else {
        return try formatted(value, options: String(options), kind: kind)
    }
    let width = options.prefix(while: \.isNumber)
    let text = try formatted(value, options: String(options.dropFirst(width.count)), kind: kind)
    let room = max(0, Int(UInt8(width) ?? 0) - text.unicodeScalars.count)
    let before = alignment == "<" ? 0 : alignment == ">" ? room : room / 2
    return String(repeating: fill, count: before) + text + String(repeating: fill, count: room - before)
}

private func formatted(_ value: Value, options: String, kind: Character) throws -> String {
    let sizes = options.drop(while: "-+ ".contains).split(separator: ".", omittingEmptySubsequences: false)
    // What passes here goes to printf, so it may hold nothing but flags and two small numbers.
    guard sizes.count <= 2, sizes.allSatisfy({ $0.isEmpty || $0.utf8.allSatisfy(\.isDigit) && UInt8($0) != nil }),
        "sdixXofeEgG".contains(kind)
    else { throw Failure("the format \(options.abridged(to: 30))\(kind) is not supported") }
    if kind == "s" {
        let text = String(scalars: value.text.unicodeScalars.prefix(sizes.count > 1 ? Int(sizes[1]) ?? 0 : .max))
        let gap = String(repeating: " ", count: max(0, (Int(sizes[0]) ?? 0) - text.unicodeScalars.count))
        return options.hasPrefix("-") ? text + gap : gap + text
    }
    guard let number = value.number else { throw value.misfit("is no number") }
    guard "dixXo".contains(kind) else { return printed("%\(options)\(kind)", number) }
    return printed("%\(options)l\(kind)", try value.int ?? Value(truncating: number).int ?? 0)
}
