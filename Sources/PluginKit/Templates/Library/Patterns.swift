import HubCore

extension Library {
    static let patternFilters: [String: Function] = [
        "regex_match": searching("", most: 1) { .bool($0.first?.range.lowerBound == 0) },
        "regex_search": searching("", most: 1) { .bool(!$0.isEmpty) },
        "regex_findall": searching("") { .list($0.map(\.found)) },
        "regex_findall_index": searching("index") { matches, call in
            let found = try call.rendering.member(call["index"] ?? .int(0), of: .list(matches.map(\.found)))
            guard !found.isUndefined else { throw call.value.misfit("has too few matches") }
            return found
        },
        "regex_replace": searching("replace") { matches, call in
            var text = Array(call.value.text.utf8)
            var result = ""
            var done = 0
            let replacement = call["replace"]?.text ?? ""
            for match in matches {
                try call.rendering.spend(replacement.utf8.count / 2)
                result += String(decoding: text[done..<match.range.lowerBound], as: UTF8.self)
                result += try match.expand(replacement)
                done = match.range.upperBound
                if result.utf8.count > TemplateLimit.textBytes { throw TemplateLimit.tooLong }
            }
            return .string(result + String(decoding: text[done...], as: UTF8.self))
        },
    ]

    private static func searching(
        _ extra: String, most: Int = .max, _ result: @escaping @Sendable ([Pattern.Match]) -> Value
    ) -> Function {
        searching(extra, most: most) { matches, _ in result(matches) }
    }

    private static func searching(
        _ extra: String, most: Int = .max, _ result: @escaping @Sendable ([Pattern.Match], Call) throws -> Value
    )
        -> Function
    {
        var function = Function("value find \(extra) ignorecase") { call in
            let pattern = try Pattern(call["find"]?.text ?? "", ignoringCase: call.flag("ignorecase"))
            return try result(pattern.matches(in: call.value.text, most: most, for: call.rendering), call)
        }
        function.checkConstants = {
            if let source = $0.dropFirst().first??.string { _ = try Pattern(source, ignoringCase: false) }
        }
        return function
    }
}
