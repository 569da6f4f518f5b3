import HubCore
import Templates

/// A device's own numbers for 0 and 100 per cent. They may run backwards.
struct Scale {
    let zero: Double
    let full: Double

    init(
        _ zero: (key: String, fallback: Double), _ full: (key: String, fallback: Double), offset: Double = 0,
        in settings: Settings
    ) {
        self.zero = settings.number(zero.key, zero.fallback) + offset
        self.full = settings.number(full.key, full.fallback)
        if self.zero == self.full {
            settings.refuse(full.key, "it leaves no range above \(zero.key)", fix: "Give each its own number")
        }
    }

    func percent(of value: Double) -> Double { min(max(((value - zero) * 100 / (full - zero)).rounded(.down), 0), 100) }

    func value(at percent: Double, _ rule: FloatingPointRoundingRule = .toNearestOrEven) -> Value {
        Value(JSON.number(((full - zero) * percent / 100 + zero).rounded(rule)))
    }
}
