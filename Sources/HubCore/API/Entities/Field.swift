/// One member of an action's data. A number or a flag may come as text, as it does from the command line.
public struct Field {
    public let name: String
    /// Whether a command that lacks the field is refused.
    public private(set) var isRequired = false
    /// The trait that the field needs. An entity without that trait ignores the field.
    private(set) var trait: String?
    /// Whether the field takes a text as it stands. If so, `+15555550100` or `1.50` must not be read as a number first.
    private(set) var takesText = false
    /// The attribute that shows what the field has set, or `state` for the state. A scene keeps and restores that
    /// value.
    public private(set) var shownAs: String?
    private(set) var isBare = false
    private(set) var isBarredToBroker = false
    /// Describes what the field takes, as in "a number from 0 to 255". Some of that depends on the entity.
    let expectation: (Entity?) -> String
    let read: (JSON, Entity?) -> JSON?
    private var shape: (Entity?) -> [String: JSON] = { _ in ["type": "text"] }

    /// `read` returns the value as the entity gets it, or nil if it does not fit. `expects` says what would.
    public init(_ name: String, expects: @escaping (Entity?) -> String, read: @escaping (JSON, Entity?) -> JSON?) {
        (self.name, expectation, self.read) = (name, expects, read)
    }

    /// The same field, which must be given.
    public var required: Field { changed { $0.isRequired = true } }

    /// The same field, which can also follow the action's word on a `set` topic, as in `START 90`.
    public var bare: Field { changed { $0.isBare = true } }

    /// The same field, which clients of the broker may not give, even where they may have the action.
    public var notFromBroker: Field { changed { $0.isBarredToBroker = true } }

    /// The same field, whose value a scene keeps. It is shown in the attribute of its own name, unless you give another.
    public func kept(from attribute: String? = nil) -> Field { changed { $0.shownAs = attribute ?? name } }

    /// The same field, which takes a text as it stands, so that `1.50` is not read as a number first.
    public var takingText: Field { changed { $0.takesText = true } }

    /// The same field, which an entity without this trait passes over.
    public func needing(_ trait: String) -> Field { changed { $0.trait = trait } }

    /// Describes the field's control for a page: the `type` (`number`, `choice`, `flag` or `text`), and the bounds or
    /// `options`. Returns nil if the entity would ignore the field. An offered action has no entity.
    public func control(for entity: Entity?) -> JSON? {
        let own: [String: JSON] = ["name": .string(name), "required": .bool(isRequired), "main": .bool(isBare)]
        return entity?.has(trait) != false ? .object(shape(entity).merging(own) { $1 }) : nil
    }

    private func shaped(like other: Field) -> Field { changed { $0.shape = other.shape } }

    private func changed(by change: (inout Field) -> Void) -> Field {
        var copy = self
        change(&copy)
        return copy
    }
}

extension Field {
    /// Any value, which the entity checks itself.
    public static func any(_ name: String, _ expectation: String = "anything") -> Field {
        Field(name, expects: { _ in expectation }, read: { value, _ in value })
    }

    /// A text. A number is taken as its digits.
    public static func text(_ name: String) -> Field {
        Field(name, expects: { _ in "a text" }, read: { value, _ in value.scalarText.map(JSON.string) }).takingText
    }

    /// True or false, also as `on`, `off`, `yes`, `no`, 1 or 0.
    public static func flag(_ name: String) -> Field {
        Field(
            name, expects: { _ in "true or false" },
            read: { value, _ in
                value.scalarText.flatMap { ["0": false, "1": true][$0] ?? (try? Format.flag.parse($0)) }.map(JSON.bool)
            }
        ).changed { $0.shape = { _ in ["type": "flag"] } }
    }

    /// A number within fixed bounds.
    public static func number(_ name: String, _ range: ClosedRange<Double>) -> Field { number(name) { _ in range } }

    /// A number within the bounds that each entity has, if it has any.
    public static func number(_ name: String, within range: @escaping (Entity?) -> ClosedRange<Double>?) -> Field {
        Field(
            name, expects: { "a number" + (range($0).map(describe) ?? "") },
            read: { value, entity in
                value.number.flatMap { range(entity)?.contains($0) == false ? nil : .number($0) }
            }
        ).changed {
            $0.shape = { entity in
                let bounds = range(entity).map { ["min": JSON.number($0.lowerBound), "max": .number($0.upperBound)] }
                return (bounds ?? [:]).merging(["type": "number"]) { $1 }
            }
        }
    }

    /// A number between the bounds that the entity gives in two of its attributes.
    public static func number(_ name: String, from least: String, to most: String) -> Field {
        let bounded = number(name) { entity in
            guard let low = entity?.attributes[least]?.number, let high = entity?.attributes[most]?.number else {
                return nil
            }
            return min(low, high)...max(low, high)
        }
        return Field(
            name, expects: { $0 == nil ? "a number from its \(least) to its \(most)" : bounded.expectation($0) },
            read: bounded.read
        ).shaped(like: bounded)
    }

    /// A number that is cut to a whole one.
    public static func integer(_ name: String, _ range: ClosedRange<Int>) -> Field {
        let exact = number(name, Double(range.lowerBound)...Double(range.upperBound))
        return Field(name, expects: exact.expectation) {
            exact.read($0, $1)?.number.map { .number($0.rounded(.towardZero)) }
        }.shaped(like: exact)
    }

    /// A number from 0 to 100, which may end in `%`.
    public static func percent(_ name: String) -> Field {
        let plain = number(name, 0...100)
        return Field(name, expects: plain.expectation) { value, entity in
            plain.read(value.string.map { .string($0.replacing("%", with: "").trimmed) } ?? value, entity)
        }.shaped(like: plain)
    }

    /// A list of so many numbers, such as a colour. As text they are parted by commas.
    public static func numbers(_ name: String, _ ranges: [ClosedRange<Double>]) -> Field {
        let bounds =
            Set(ranges).count == 1 ? describe(ranges[0]) : ":" + ranges.map(describe).joined(separator: ", then")
        return Field(
            name, expects: { _ in "a list of \(ranges.count) numbers\(bounds)" },
            read: { value, _ in
                let items = value.array ?? value.string?.split(separator: ",").map { .string($0.trimmed) } ?? []
                let numbers = zip(items, ranges).compactMap { item, range in
                    item.number.flatMap { range.contains($0) ? $0 : nil }
                }
                return items.count == ranges.count && numbers.count == ranges.count
                    ? .array(numbers.map(JSON.number)) : nil
            })
    }

    /// One of some words, in any letter case.
    public static func choice(_ name: String, _ words: [String]) -> Field { choice(name, "") { _ in words } }

    /// One of the words that the entity lists in an attribute.
    public static func choice(_ name: String, listedIn attribute: String) -> Field {
        choice(name, "its \(attribute)") { $0.map { $0.attributes[attribute]?.array?.compactMap(\.string) ?? [] } }
    }

    private static func choice(_ name: String, _ source: String, _ words: @escaping (Entity?) -> [String]?) -> Field {
        Field(
            name, expects: { "one of " + (words($0)?.joined(separator: ", ").abridged(to: 500) ?? source) },
            read: {
                value, entity in
                guard let text = value.scalarText, let words = words(entity) else { return nil }
                return (words.first { $0 == text } ?? words.first { $0.lowercased() == text.lowercased() }).map(
                    JSON.string)
            }
        ).changed { $0.shape = { ["type": "choice", "options": .array((words($0) ?? []).map(JSON.string))] } }
            .takingText
    }

    private static func describe(_ range: ClosedRange<Double>) -> String {
        " from \(JSON.number(range.lowerBound).text) to \(JSON.number(range.upperBound).text)"
    }
}
