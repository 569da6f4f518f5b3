import HubCore
import Templates

/// A ``Meaning`` with the options that one trigger or condition gives it.
struct DottedTest {
    let meaning: Meaning
    private let listed: [String]
    private let threshold: Threshold?

    init(_ meaning: Meaning, options: Config, reader: Reader) {
        func words(_ key: String) -> [String] {
            options.require(key, example: "[a, b]")
            return reader.words(options, key) ?? []
        }
        self.meaning = meaning
        listed =
            switch meaning.test {
            case .isListed(let option): words(option)
            case .happens(let types): types ?? words("event_type")
            case .isInZone: reader.entities(options, "zone").map(\.id.description)
            default: []
            }
        threshold =
            switch meaning.test {
            case .isWithinThreshold: Threshold(options.section("threshold"), reader: reader)
            case .changesWithinThreshold where options.has("threshold"):
                Threshold(options.section("threshold"), reader: reader)
            default: nil
            }
    }

    /// Whether the entity fits, or nil if it has nothing to judge and so counts neither way.
    func fits(_ entity: Entity, _ snapshot: Entity.Snapshot) -> Bool? {
        guard snapshot.isKnown else { return nil }
        let value = value(of: entity, snapshot)
        switch meaning.test {
        case .isOneOf(let words): return value.string.map(words.contains) == true
        case .isNoneOf(let words): return value.string.map(words.contains) == false
        case .isListed: return value.scalarText.map(listed.contains) == true
        case .equals(let attribute): return snapshot.attributes[attribute]?.scalarText == snapshot.state
        case .changes, .rises, .falls: return true
        case .happens:
            return entity.id.domain != .event || snapshot.attributes["event_type"]?.string.map(listed.contains) == true
        case .isInZone(let isInside):
            return (snapshot.attributes["in_zones"]?.array ?? []).contains { $0.string.map(listed.contains) == true }
                == isInside
        case .isWithinThreshold, .changesWithinThreshold:
            guard let number = value.number else { return value == .null && entity.id.domain != .light ? nil : false }
            let isLight = entity.id.domain == .light
            return threshold?.admits(isLight ? number / 255 * 100 : number, in: unit(of: entity, snapshot)) ?? true
        }
    }

    /// Whether a change to a state that fits is the one that the trigger waits for.
    func isArrival(of entity: Entity, from old: Entity.Snapshot, to new: Entity.Snapshot) -> Bool {
        let before = value(of: entity, old)
        let after = value(of: entity, new)
        switch meaning.test {
        case .happens: return old.state != "unavailable" && before != after
        case .changes, .changesWithinThreshold:
            return old.isKnown && before != after && (before.number == nil || before.number != after.number)
        case .rises: return before.number ?? .nan < after.number ?? .nan
        case .falls: return before.number ?? .nan > after.number ?? .nan
        default: return old.isKnown && fits(entity, old) != true
        }
    }

    private func value(of entity: Entity, _ snapshot: Entity.Snapshot) -> JSON {
        guard let attribute = meaning.subject(for: entity)?.attribute else { return .string(snapshot.state) }
        // A light that is off remembers its brightness, but has none.
        return entity.id.domain == .light && snapshot.state != "on" ? .null : snapshot.attributes[attribute] ?? .null
    }

    private func unit(of entity: Entity, _ snapshot: Entity.Snapshot) -> String? {
        guard let attribute = meaning.subject(for: entity)?.attribute else { return entity.unit }
        return attribute.hasSuffix("temperature") ? snapshot.attributes["temperature_unit"]?.string : nil
    }
}

/// The `threshold` of a dotted kind. A bound is a number or an entity, and is converted to the unit of what it is compared with.
private struct Threshold {
    private typealias Bound = () -> (number: Double, unit: String?)?

    private let kind: String
    private let bounds: [Bound]

    init(_ config: Config, reader: Reader) {
        kind = config.value("type", .word("above", "below", "between", "outside", "any"))
        let keys = kind == "any" ? [] : kind == "above" || kind == "below" ? ["value"] : ["value_min", "value_max"]
        bounds = keys.map { key in
            config.require(key, example: "{number: 20}")
            let section = config.section(key)
            let number = section.optional("number", .number(-1e15...1e15))
            let unit = section.optional("unit_of_measurement", .line)
            let choice = section.optional("active_choice", .word("number", "entity"))
            guard let id = section.optional("entity", .text), choice != "number" else {
                section.require("number", example: "20")
                return { number.map { ($0, unit) } }
            }
            let entity = reader.entity(id, section, "entity")
            return { entity.flatMap { Double($0.state) }.map { ($0, entity?.unit) } }
        }
    }

    func admits(_ number: Double, in unit: String?) -> Bool {
        let limits = bounds.compactMap { bound -> Double? in
            guard let (limit, own) = bound() else { return nil }
            guard let own, let unit else { return limit }
            return UnitConversion(from: own, to: unit)?(limit)
        }
        guard limits.count == bounds.count else { return false }
        switch kind {
        case "any": return true
        case "above": return number > limits[0]
        case "below": return number < limits[0]
        default: return (limits[0] <= number && number <= limits[1]) == (kind == "between")
        }
    }
}
