import CPCRE2
import HubCore

/// A regular expression. PCRE2 reads Python's syntax, and can be stopped when a match takes too long.
final class Pattern {
    struct Match {
        let range: Range<Int>
        /// The whole match, and then each group.
        let groups: [String]

        var found: Value {
            groups.count > 2 ? .tuple(groups.dropFirst().map(Value.string)) : .string(groups[groups.count - 1])
        }

        func expand(_ replacement: String) throws -> String {
            var rest = replacement[...]
            var result = ""
            while let letter = rest.popFirst(), result.utf8.count <= TemplateLimit.textBytes {
                guard letter == "\\", let escape = rest.popFirst() else {
                    result.append(letter)
                    continue
                }
                let group = escape.wholeNumberValue.flatMap { groups.dropFirst($0).first }
                guard let text = group ?? ["n": "\n", "t": "\t", "\\": "\\"][escape] else {
                    throw Failure("\\\(escape) in a replacement is not supported")
                }
                result += text
            }
            return result
        }
    }

    private static let longestText = 8192
    /// The memory that PCRE2 may use for the places to which a search can go back.
    private static let memoryKiB: UInt32 = 32 * 1024
    private static let tooSlow = Failure("a pattern takes too long to match")

    private let code: OpaquePointer
    private let source: [UInt8]
    private let stepsToCompile: Int

    init(_ source: String, ignoringCase: Bool) throws {
        self.source = Array(source.utf8)
        let mayIgnoreCase =
            ignoringCase
            || source.pieces(between: "(?").dropFirst().contains { $0.prefix(while: \.isLetter).contains("i") }
        stepsToCompile = self.source.count + (mayIgnoreCase ? Self.stepsToFoldCase(of: source) : 0)
        guard stepsToCompile <= TemplateLimit.steps else { throw Self.tooSlow }
        var error = Int32(0)
        var offset = 0
        let options =
            PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT | (ignoringCase ? PCRE2_CASELESS : 0)
        guard let code = pcre2_compile_8(source, source.utf8.count, options, &error, &offset, nil) else {
            let problem = error == PCRE2_ERROR_PATTERN_TOO_LARGE ? "too long" : "malformed"
            throw Failure("the pattern \(source.abridged(to: 40)) is \(problem)")
        }
        self.code = code
    }

    deinit { pcre2_code_free_8(code) }

    func matches(in text: String, most: Int, for rendering: Rendering) throws -> [Match] {
        let data = pcre2_match_data_create_from_pattern_8(code, nil)
        let context = pcre2_match_context_create_8(nil)
        defer {
            pcre2_match_data_free_8(data)
            pcre2_match_context_free_8(context)
        }
        guard text.utf8.count <= Self.longestText else { throw Failure("a text of over 8 KiB is too long to search") }
        try rendering.spend(stepsToCompile + info(PCRE2_INFO_SIZE, as: Int.self) / 64)
        let bytes = Array(text.utf8) + [0]
        let count = Int(pcre2_get_ovector_count_8(data))
        let meter = SearchMeter(
            pattern: source, groups: count, hasBackReferences: info(PCRE2_INFO_BACKREFMAX, as: UInt32.self) > 0,
            rendering: rendering)
        defer { withExtendedLifetime(meter) {} }
        meter.attach(to: context)
        pcre2_set_heap_limit_8(context, Self.memoryKiB)
        var matches: [Match] = []
        while matches.count < most {
            try rendering.spend(50 + count)
            let last = matches.last?.range
            let options = UInt32(PCRE2_NO_UTF_CHECK) | (last?.isEmpty == true ? PCRE2_NOTEMPTY_ATSTART : 0)
            let status = pcre2_match_8(code, bytes, bytes.count - 1, last?.upperBound ?? 0, options, data, context)
            if status == PCRE2_ERROR_NOMATCH { break }
            guard status > 0, let ends = pcre2_get_ovector_pointer_8(data), last?.upperBound ?? 0 <= ends[0],
                ends[0] <= ends[1]
            else { throw Self.tooSlow }
            let groups = try (0..<count).map { group in
                let start = ends[2 * group]
                let end = ends[2 * group + 1]
                guard group < status, (0...max(0, end)).contains(start) else { return "" }
                try rendering.spend((end - start) / 16)
                return String(decoding: bytes[start..<end], as: UTF8.self)
            }
            matches.append(Match(range: ends[0]..<ends[1], groups: groups))
        }
        return matches
    }

    private func info<Number: FixedWidthInteger>(_ what: Int32, as _: Number.Type) -> Number {
        var value = Number.zero
        withUnsafeMutableBytes(of: &value) { _ = pcre2_pattern_info_8(code, UInt32(what), $0.baseAddress) }
        return value
    }

    /// To ignore case in a range such as `[a-z]`, PCRE2 looks at every code point in it, and there can be a million.
    private static func stepsToFoldCase(of source: String) -> Int {
        source.pieces(between: "-").dropFirst().reduce(0) { steps, rest in
            let isEscaped = ["\\x{", "\\o{", "\\N{"].contains(where: rest.hasPrefix)
            return steps + Int(isEscaped ? 0x10FFFF : rest.unicodeScalars.first?.value ?? 0) / 64
        }
    }
}
