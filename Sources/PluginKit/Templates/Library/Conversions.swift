import Glibc
import HubCore

extension Library {
    /// These conversions serve both as functions and as filters.
    static let conversions: [String: Function] = [
        "float": Function("value default") { try $0.orDefault($0.value.asNumber.map(Value.float), "is no number") },
        "int": Function("value default base") {
            try $0.orDefault(whole($0.value, base: $0.int("base")), "is no number")
        },
        "bool": Function("value default") { try $0.orDefault($0.value.asFlag.map(Value.bool), "is no flag") },
        "is_number": Function("value") { .bool($0.value.asNumber?.isFinite == true) },
        "multiply": Function("value amount default") { try scaled($0, "*") },
        "add": Function("value amount default") { try scaled($0, "+") },
        "round": Function("value precision method default") { call in
            try call.orDefault(call.value.asNumber.flatMap { try rounded($0, call) }, "is no number")
        },
        "abs": Function("value") { call in
            let zero: Value = if case .span = call.value { .span(microseconds: 0) } else { .int(0) }
            return try call.value.applying("*", to: .int(call.value.isLess(than: zero) ? -1 : 1))
        },
        "iif": Function("value if_true if_false if_none") { call in
            (call.value == .null ? call["if_none"] : nil)
                ?? call[call.value.isTrue ? "if_true" : "if_false"] ?? .bool(call.value.isTrue)
        },
        "min": Function("value *") { try extreme($0, descending: false) },
        "max": Function("value *") { try extreme($0, descending: true) },
        "slugify": Function("value separator") { call in
            // Each letter with an accent is looked up by its name in Unicode.
            try call.rendering.spend(10 * call.value.text.unicodeScalars.count { !$0.isASCII })
            guard let slug = call.value.text.slug else { throw call.value.misfit("has letters that are not Latin") }
            if slug.isEmpty, !call.value.text.isEmpty { return "unknown" }
            return .string(try joined(slug.pieces(between: "_"), by: call["separator"]?.text ?? "_"))
        },
    ]

    /// These serve only as functions, and not as filters.
    static let makers: [String: Function] = [
        "range": Function("start stop step") { call in
            let first = try call.int("start") ?? 0
            let second = try call.int("stop")
            let step = try call.int("step") ?? 1
            guard step != 0 else { throw Failure("a range has the step 0") }
            let numbers = stride(from: second == nil ? 0 : first, to: second ?? first, by: step)
            return .list(numbers.prefix(TemplateLimit.steps).map(Value.int))
        },
        "dict": Function("*") { Value(pairs: try pairs(in: $0.value, $0) + (Value(members: $0.named).pairs ?? [])) },
        "zip": Function("*") { call in
            let lists = try call.positional.map(call.rendering.items)
            return .list((0..<(lists.map(\.count).min() ?? 0)).map { index in .tuple(lists.map { $0[index] }) })
        },
        "namespace": Function("*") { call in
            call.rendering.namespaces.append(Dictionary(call.named.map { ($0, $1) }) { $1 })
            return .namespace(call.rendering.namespaces.count - 1)
        },
    ]

    /// Returns the pairs of a dictionary, or of a list of pairs.
    static func pairs(in value: Value, _ call: Call) throws -> [Value.Pair] {
        try value.pairs
            ?? call.rendering.items(of: value).map { pair in
                guard let parts = pair.list, parts.count == 2 else { throw pair.misfit("is no pair") }
                return Value.Pair(key: parts[0], value: parts[1])
            }
    }

    private static func whole(_ value: Value, base: Int?) -> Value? {
        if let base, (2...36).contains(base), let text = value.string?.trimmed.lowercased() {
            let prefix = [2: "0b", 8: "0o", 16: "0x"][base] ?? ""
            if let number = Int(text.trimmingPrefix(prefix), radix: base) { return .int(number) }
        }
        return (value.int ?? value.string.flatMap { Int($0) }).map(Value.int)
            ?? value.asNumber.flatMap { try? Value(truncating: $0) }
    }

    private static func scaled(_ call: Call, _ sign: String) throws -> Value {
        try call.orDefault(
            call.value.asNumber.map { try Value.float($0).applying(sign, to: call.required("amount")) }, "is no number")
    }

    private static func rounded(_ number: Double, _ call: Call) throws -> Value? {
        let digits = min(max(try call.int("precision") ?? 0, -300), 300)
        let scale = pow(10, Double(digits))
        let result =
            switch call["method"]?.text {
            case "ceil": (number * scale).rounded(.up) / scale
            case "floor": (number * scale).rounded(.down) / scale
            case "half": (number * 2).rounded(.toNearestOrEven) / 2
            // Like Python, printf rounds the exact value, where multiplying first would round twice.
            case _ where digits >= 0: Double(printed("%.\(digits)f", number)) ?? number
            default: (number * scale).rounded(.toNearestOrEven) * pow(10, Double(-digits))
            }
        return digits == 0 ? try? Value(truncating: result) : .float(result)
    }

    private static func extreme(_ call: Call, descending: Bool) throws -> Value {
        let items = try call.positional.count > 1 ? call.positional : call.items()
        return try sorted(items, call, descending: descending).first ?? .undefined("an item of an empty list")
    }
}
