import HubCore

/// The members that describe an entity: a section of the configuration, or those of a discovery message.
///
/// As with `Config`, reading never fails. A written fault stops the hub, and an announced one leaves the entity out.
final class Settings {
    /// The first thing that is wrong with announced members.
    private(set) var problem: String?
    private let config: Config?
    private let members: [String: JSON]
    private weak var parent: Settings?

    var isWritten: Bool { config != nil }

    init(_ config: Config) {
        self.config = config
        members = [:]
    }

    init(_ members: [String: JSON], parent: Settings? = nil) {
        config = nil
        self.members = members
        self.parent = parent
    }

    func has(_ key: String) -> Bool { config?.has(key) ?? (members[key] ?? .null != .null) }

    /// Whether the key is there with no value, which switches off a setting that has a default.
    func isNull(_ key: String) -> Bool { config?.isNull(key) ?? (members[key] == .null) }

    /// The format is made only if it is needed, since an announcement lacks most of the keys that are asked for.
    func optional<Value>(_ key: String, _ format: @autoclosure () -> Format<Value>) -> Value? {
        if let config { return config.optional(key, format()) }
        return members[key].flatMap { parse($0, format(), key: key) }
    }

    func value<Value>(_ key: String, _ format: @autoclosure () -> Format<Value>, default fallback: Value) -> Value {
        optional(key, format()) ?? fallback
    }

    /// Reads a list, or a single value as a list of one.
    func list<Value>(_ key: String, _ format: @autoclosure () -> Format<Value>) -> [Value] {
        config?.list(key, format()) ?? items(key).compactMap { parse($0, format(), key: key) }
    }

    func section(_ key: String) -> Settings {
        config.map { Settings($0.section(key)) } ?? Settings(members[key]?.object ?? [:], parent: self)
    }

    func sections(_ key: String) -> [Settings] {
        config?.sections(key).map(Settings.init) ?? items(key).map { Settings($0.object ?? [:], parent: self) }
    }

    func require(_ key: String, example: String = "porch/lamp") {
        if let config { return config.require(key, example: example) }
        if !has(key) { refuse(key, "it is missing", fix: "") }
    }

    func passOver(_ key: String) { config?.passOver(key) }

    func refuse(_ key: String, _ problem: String, fix: String) {
        if let config { return config.fault(key, problem, fix: fix) }
        if let parent { return parent.refuse(key, problem, fix: fix) }
        self.problem = self.problem ?? "\(key): \(problem)".abridged(to: 200).printable
    }

    private func items(_ key: String) -> [JSON] { members[key].map { $0.array ?? [$0] } ?? [] }

    private func parse<Value>(_ json: JSON, _ format: Format<Value>, key: String) -> Value? {
        guard json != .null else { return nil }
        // Templates print a flag as Python does, and `payload_on: true` must match that.
        guard let text = json.bool.map({ $0 ? "True" : "False" }) ?? json.scalarText else {
            refuse(key, "it takes a single value", fix: "")
            return nil
        }
        do { return try format.parse(text) } catch {
            refuse(key, "it \(error.problem)", fix: error.fix)
            return nil
        }
    }
}

// The kinds of member that most platforms have.
extension Settings {
    func text(_ key: String, _ fallback: String) -> String { value(key, .anyText, default: fallback) }

    /// Returns the payload under `key`, or nil if it is null, which says that the device lacks the command.
    func payload(_ key: String, _ fallback: String?) -> String? {
        isNull(key) ? nil : optional(key, .anyText) ?? fallback
    }

    func number(_ key: String, _ fallback: Double) -> Double { value(key, .number(-1e15...1e15), default: fallback) }

    func flag(_ key: String, _ fallback: Bool = false) -> Bool {
        value(key, .flagOrBit, default: fallback)
    }

    func words(_ key: String, _ fallback: [String] = []) -> [String] { has(key) ? list(key, .anyText) : fallback }

    /// Reads a number of seconds. Returns nil if the key is absent or 0.
    func seconds(_ key: String) -> Duration? {
        optional(key, .number(0...1e9)).flatMap { $0 > 0 ? .seconds($0) : nil }
    }

    func range(_ least: (key: String, fallback: Double), _ most: (key: String, fallback: Double)) -> ClosedRange<Double>
    {
        let low = number(least.key, least.fallback)
        let high = number(most.key, most.fallback)
        if low > high { refuse(least.key, "it is above \(most.key)", fix: "Swap them") }
        return low...max(low, high)
    }
}

extension Format<String> {
    /// Any text. Unlike `text`, this format also takes an empty one.
    static var anyText: Format { Format(example: "a word", placeholder: "") { $0 } }

    /// A topic, or one with wildcards.
    static var filter: Format {
        Format(example: "porch/lamp", placeholder: "") { text throws(BadValue) in
            guard Topics.isFilter(text) else {
                throw BadValue("is not a topic", fix: "Write one like porch/lamp, without a leading $")
            }
            return text
        }
    }
}

extension Format<Bool> {
    /// A flag that may also be 0 or 1, as small devices write it.
    fileprivate static var flagOrBit: Format {
        Format(example: "true", placeholder: false) { text throws(BadValue) in
            if let bit = ["0": false, "1": true][text] { bit } else { try flag.parse(text) }
        }
    }
}
