import HubCore

/// The rule for a group of sensors, which is a figure of their numbers in the unit of the first.
struct Sensors: GroupRule {
    static let domain = "sensor"
    static let keys = [
        "type": "The figure that it gives.", "ignore_non_numeric": "Goes on without a member that has no number.",
        "unit_of_measurement": "The unit that members are converted to. The first member's if left out.",
        "precision": "The decimals that it is shown with.",
    ]

    private let type: String
    private let ignoresOthers: Bool
    private let unit: String?
    private let precision: Int?
    private let hasOwnClass: Bool

    init(_ config: Config) {
        type = config.value(
            "type", .word("min", "max", "mean", "median", "sum", "product", "range", "stdev", "last", "first_available")
        )
        ignoresOthers = config.value("ignore_non_numeric", .flag, default: false)
        unit = config.optional("unit_of_measurement", .line)
        precision = config.optional("precision", .precision)
        hasOwnClass = config.has("device_class")
    }

    /// The rule of a ``MinMax``, which goes on without the members that have no number, unless it is a sum.
    init(type: String) {
        (self.type, ignoresOthers, unit, precision, hasOwnClass) = (type, type != "sum", nil, nil, false)
    }

    func check(_ members: [Entity], _ config: Config) {
        let units = [unit].compactMap(\.self) + members.compactMap(\.unit)
        guard let odd = units.first(where: { UnitConversion(from: $0, to: units[0]) == nil }) else { return }
        config.note("entities", "\(odd) cannot be converted to \(units[0])", fix: "Group sensors of one quantity")
    }

    /// The unit is that of the first member of the right quantity, even while that one has no number, so that a
    /// threshold keeps its meaning.
    func show(_ members: [Entity], on group: Entity, attributes: inout [String: JSON]) -> String? {
        let numeric = members.filter { number(of: $0, in: nil) != nil }
        func fits(_ member: Entity) -> Bool {
            UnitConversion(from: member.unit ?? "", to: numeric[0].unit ?? "") != nil
        }
        guard !numeric.isEmpty, let first = members.first(where: { $0.isPresent && fits($0) }) else { return nil }
        let before = [group.unit, group.deviceClass]
        group.unit = unit ?? (numeric.allSatisfy(fits) ? first.unit : nil)
        group.precision = precision ?? (first.unit == group.unit ? first.precision : nil)
        if !hasOwnClass {
            group.deviceClass = numeric.allSatisfy { $0.deviceClass == first.deviceClass } ? first.deviceClass : nil
        }
        if before != [group.unit, group.deviceClass] { group.showAgain() }
        let readings = members.compactMap { member in
            number(of: member, in: group.unit).map { (entity: member, number: $0) }
        }
        guard !readings.isEmpty, ignoresOthers || readings.count == members.count else { return nil }
        let chosen =
            [
                "min": readings.min { $0.number < $1.number }, "max": readings.reversed().max { $0.number < $1.number },
                "last": readings.max { $0.entity.snapshot.times.updated < $1.entity.snapshot.times.updated },
                "first_available": readings.first,
            ][type] ?? nil
        attributes["\(type)_entity_id"] = chosen.map { "\($0.entity.id)" }
        return (chosen?.number ?? figure(of: readings.map(\.number).sorted())).flatMap {
            $0.isFinite ? "\($0.withoutNoise)" : nil
        }
    }

    /// A member of another quantity than the group's has no number for it.
    private func number(of member: Entity, in unit: String?) -> Double? {
        guard let number = member.reading, !member.isSecret else { return nil }
        guard let unit, let own = member.unit else { return number }
        return UnitConversion(from: own, to: unit)?(number)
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
