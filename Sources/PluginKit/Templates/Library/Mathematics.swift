import Glibc
import HubCore

extension Library {
    static let mathematics: [String: Function] = {
        let plain: [String: @Sendable (Double) -> Double] = [
            "sqrt": { $0.squareRoot() }, "sin": { sin($0) }, "cos": { cos($0) }, "tan": { tan($0) },
            "asin": { asin($0) }, "acos": { acos($0) }, "atan": { atan($0) },
        ]
        var all = plain.mapValues { apply in Function("value default") { try finite($0.value.asNumber.map(apply), $0) }
        }
        all["log"] = Function("value base default") { call in
            try finite(call.value.asNumber.map { log($0) / (call["base"]?.asNumber.map { log($0) } ?? 1) }, call)
        }
        all["average"] = statistic { .float($0.compactMap(\.number).reduce(0, +) / Double($0.count)) }
        all["median"] = statistic { all in
            all.count % 2 == 1
                ? all[all.count / 2]
                : try all[all.count / 2].applying("+", to: all[all.count / 2 - 1]).applying("/", to: .int(2))
        }
        all["bitwise_and"] = Function("value other") { .int(try ($0.int("value") ?? 0) & ($0.int("other") ?? 0)) }
        all["bitwise_or"] = Function("value other") { .int(try ($0.int("value") ?? 0) | ($0.int("other") ?? 0)) }
        return all
    }()

    private static func finite(_ number: Double?, _ call: Call) throws -> Value {
        try call.orDefault(number.flatMap { $0.isFinite ? .float($0) : nil }, "has no such result")
    }

    /// Makes a function over a list of numbers. `work` gets them sorted, and always at least one.
    private static func statistic(_ work: @escaping @Sendable ([Value]) throws -> Value) -> Function {
        Function("*") { call in
            let items = call.value.list ?? call.positional
            let numbers = items.filter { $0.number != nil }.sorted { $0.number ?? 0 < $1.number ?? 0 }
            if !numbers.isEmpty, numbers.count == items.count { return try work(numbers) }
            return try call.value.list.flatMap { _ in call.positional.dropFirst().first }
                ?? call.orDefault(nil, "holds no numbers")
        }
    }
}
