import CPCRE2
import HubCore

extension Library {
    static let patternFilters: [String: Function] = [
        "regex_match": searching("") { .bool($0.first?.range.lowerBound == 0) },
        "regex_search": searching("") { .bool(!$0.isEmpty) },
        "regex_findall": searching("") { .list($0.map(\.found)) },
        "regex_findall_index": searching("index") { matches, call in
            let found = try call.rendering.member(call["index"] ?? .int(0), of: .list(matches.map(\.found)))
            guard !found.isUndefined else { throw call.value.misfit("has too few matches") }
            return found
        },
        "regex_replace": searching("replace") { matches, call in
            var (text, result, done) = (Array(call.value.text.utf8), "", 0)
            for match in matches {
                result += String(decoding: text[done..<match.range.lowerBound], as: UTF8.self)
                result += try match.expand(call["replace"]?.text ?? "")
                done = match.range.upperBound
                if result.utf8.count > TemplateLimit.textBytes { throw TemplateLimit.tooLong }
            }
            return .string(result + String(decoding: text[done...], as: UTF8.self))
        },
    ]

    private static func searching(_ extra: String, _ result: @escaping @Sendable ([Pattern.Match]) -> Value) -> Function
    {
        searching(extra) { matches, _ in result(matches) }
    }

    private static func searching(
        _ extra: String, _ result: @escaping @Sendable ([Pattern.Match], Call) throws -> Value
    )
        -> Function
    {
        var function = Function("value find \(extra) ignorecase") { call in
            let pattern = try Pattern(call["find"]?.text ?? "", ignoringCase: call.flag("ignorecase"))
            return try result(pattern.matches(in: call.value.text, for: call.rendering), call)
        }
        function.checkConstants = {
            if let source = $0.dropFirst().first??.string { _ = try Pattern(source, ignoringCase: false) }
        }
        return function
    }
}

/// A regular expression. PCRE2 reads Python's syntax, and can be stopped when a match takes too long.
private final class Pattern {
    struct Match {
        let range: Range<Int>
        /// The whole match, and then each group.
        let groups: [String]

        var found: Value {
            groups.count > 2 ? .tuple(groups.dropFirst().map(Value.string)) : .string(groups[groups.count - 1])
        }

        func expand(_ replacement: String) throws -> String {
            var (rest, result) = (replacement[...], "")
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

    /// Steps of backtracking in one search. PCRE2 counts them afresh at each place in the text, so those share it.
    private static let effort = 10_000_000
    /// A scan that never backtracks is not counted at all, and its time grows with the square of this.
    private static let longestText = 8192

    private let code: OpaquePointer

    init(_ source: String, ignoringCase: Bool) throws {
        var (error, offset) = (Int32(0), 0)
        let options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | (ignoringCase ? PCRE2_CASELESS : 0)
        guard let code = pcre2_compile_8(source, source.utf8.count, options, &error, &offset, nil) else {
            throw Failure("the pattern \(source.abridged(to: 40)) is malformed")
        }
        self.code = code
    }

    deinit { pcre2_code_free_8(code) }

    func matches(in text: String, for rendering: Rendering) throws -> [Match] {
        let (data, context) = (pcre2_match_data_create_from_pattern_8(code, nil), pcre2_match_context_create_8(nil))
        defer {
            pcre2_match_data_free_8(data)
            pcre2_match_context_free_8(context)
        }
        guard text.utf8.count <= Self.longestText else { throw Failure("a text of over 8 KiB is too long to search") }
        pcre2_set_match_limit_8(context, UInt32(Self.effort / max(100, text.utf8.count)))
        let (bytes, count) = (Array(text.utf8) + [0], Int(pcre2_get_ovector_count_8(data)))
        var matches: [Match] = []
        while true {
            try rendering.spend(50)
            let last = matches.last?.range
            let options = UInt32(PCRE2_NO_UTF_CHECK) | (last?.isEmpty == true ? PCRE2_NOTEMPTY_ATSTART : 0)
            let status = pcre2_match_8(code, bytes, bytes.count - 1, last?.upperBound ?? 0, options, data, context)
            if status == PCRE2_ERROR_NOMATCH { return matches }
            guard status > 0, let ends = pcre2_get_ovector_pointer_8(data), ends[0] <= ends[1] else {
                throw Failure("a pattern takes too long to match")
            }
            let groups = (0..<count).map { group in
                let (start, end) = (ends[2 * group], ends[2 * group + 1])
                return group < status && start >= 0 ? String(decoding: bytes[start..<end], as: UTF8.self) : ""
            }
            matches.append(Match(range: ends[0]..<ends[1], groups: groups))
        }
    }
}
