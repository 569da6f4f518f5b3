import HubCore

/// The rule for a group of sensors, which is a figure of their numbers in the unit of the first.
struct Sensors: GroupRule {
    static let domain = "sensor"
    static let keys = [
        "type": "The figure that it gives.", "ignore_non_numeric": "Goes on without a member that has no number.",
        "unit_of_measurement": "The unit that members are converted to. The first member's if left out.",
    ]

    private let type: String
    private let ignoresOthers: Bool
    private let unit: String?
    private let hasOwnClass: Bool

    init(_ config: Config) {
        type = config.value(
            "type", .word("min", "max", "mean", "median", "sum", "product", "range", "stdev", "last", "first_available")
        )
        ignoresOthers = config.value("ignore_non_numeric", .flag, default: false)
        unit = config.optional("unit_of_measurement", .line)
        hasOwnClass = config.has("device_class")
    }

    func show(_ members: [Entity], on group: Entity, attributes: inout [String: JSON]) -> String? {
        let numeric = members.compactMap { member in
            Double(member.state).flatMap { $0.isFinite ? (entity: member, number: $0) : nil }
        }
        guard let first = numeric.first?.entity, ignoresOthers || numeric.count == members.count else { return nil }
        let conversions = numeric.map { UnitConversion(from: $0.entity.unit ?? "", to: unit ?? first.unit ?? "") }
        let isOneQuantity = conversions.allSatisfy { $0 != nil }
        let before = [group.unit, group.deviceClass]
        group.unit = unit ?? (isOneQuantity ? first.unit : nil)
        group.precision = first.unit == group.unit ? first.precision : nil
        if !hasOwnClass {
            group.deviceClass =
                numeric.allSatisfy { $0.entity.deviceClass == first.deviceClass } ? first.deviceClass : nil
        }
        if before != [group.unit, group.deviceClass] { group.showAgain() }
        let readings = zip(numeric, conversions).map {
            (entity: $0.entity, number: isOneQuantity ? $1?($0.number) ?? $0.number : $0.number)
        }
        let chosen =
            [
                "min": readings.min { $0.number < $1.number }, "max": readings.reversed().max { $0.number < $1.number },
                "last": readings.max { $0.entity.snapshot.times.updated < $1.entity.snapshot.times.updated },
                "first_available": readings.first,
            ][type] ?? nil
        attributes["\(type)_entity_id"] = chosen.map { "\($0.entity.id)" }
        return (chosen?.number ?? figure(of: readings.map(\.number).sorted())).map { "\($0.withoutNoise)" }
    }

    private func figure(of sorted: [Double]) -> Double? {
        let count = Double(sorted.count)
        let sum = sorted.reduce(0, +)
        switch type {
        case "sum": return sum
        case "mean": return sum / count
        case "product": return sorted.reduce(1, *)
        case "median": return (sorted[(sorted.count - 1) / 2] + sorted[sorted.count / 2]) / 2
        case "range": return sorted[sorted.count - 1] - sorted[0]
        default:
            return count < 2
                ? nil : (sorted.reduce(0) { $0 + ($1 - sum / count) * ($1 - sum / count) } / (count - 1)).squareRoot()
        }
    }
}
