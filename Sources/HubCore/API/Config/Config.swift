import FoundationEssentials

/// One section of the configuration, read key by key as the type that each key expects.
///
/// Reading never fails: a fault is noted and a placeholder returned, so that one pass finds every fault. A hub with
/// faults does not start. A key that nobody reads is a fault too.
public final class Config {
    /// The key of this section: for a plugin, the name of its instance.
    public private(set) var name: String
    /// The keys from the top down to this section, joined with dots.
    public let path: String
    /// The section as it was written.
    public let node: YAMLNode
    /// The section as it stands in the file. It differs from `node` in a stand-in.
    var written: YAMLNode { original?.value ?? node }
    var original: YAMLNode.Entry?
    let place: Place
    let findings: Findings
    let mark: Int32?
    var asked: [String] = []
    var isWhollyRead = false
    var hasPatternFromPage = false
    var missing: [(key: String, example: String)] = []
    var children: [(key: String, sections: [Config], isList: Bool)] = []
    /// The sections of plugins that read a list. The top level holds them until what they have read is among
    /// `children`.
    var lists: [Config] = []
    var values: [String: JSON] = [:]

    init(name: String, path: String, node: YAMLNode, place: Place, findings: Findings, mark: Int32? = nil) {
        self.mark = node.mark ?? mark
        self.name = name
        self.path = path
        self.place = place
        self.findings = findings
        switch node.content {
        case .map, .empty, .broken: self.node = node
        case .scalar, .list:
            self.node = YAMLNode(content: .broken, place: node.place)
            fault(nil, "this needs settings below it", fix: "Write each as key: value, indented, on a line of its own")
        }
    }

    /// Whether the page has made the section or its blueprint. The section must then learn no secret.
    public var isFromPage: Bool { written.isConfined || hasPatternFromPage }

    /// A value that must be there.
    public func value<Value>(_ key: String, _ format: Format<Value>) -> Value {
        require(key, example: format.example)
        return optional(key, format) ?? format.placeholder
    }

    /// A value that may be left out in favour of `fallback`.
    public func value<Value>(_ key: String, _ format: Format<Value>, default fallback: Value) -> Value {
        if let value = optional(key, format) { return value }
        if findings.showsValues { values[key] = format.isSecret ? "(hidden)" : format.show(fallback) }
        record(key) { $0.fallback = values[key] }
        return fallback
    }

    /// A value that may be left out.
    public func optional<Value>(_ key: String, _ format: Format<Value>) -> Value? {
        record(key) { $0.take(format) }
        guard let node = ask(key)?.value else { return nil }
        let (value, shown) = read(node, format, key: key)
        if findings.showsValues { values[key] = shown }
        return value ?? format.placeholder
    }

    /// Reads a key that holds a list, one value or nothing, and returns the valid values.
    public func list<Value>(_ key: String, _ format: Format<Value>) -> [Value] {
        record(key) {
            $0.take(format)
            $0.isList = true
        }
        let items = items(key).map { read($0, format, key: key) }
        if findings.showsValues { values[key] = isScalar(key) ? items[0].shown : .array(items.map { $0.shown }) }
        return items.compactMap { $0.value }
    }

    /// The settings below a key. If the key is absent, each of those settings counts as absent.
    public func section(_ key: String) -> Config {
        record(key) { $0.isSection = true }
        let entry = ask(key)
        // A section that is missing is one fault, not one for each of its keys.
        let isReported = node.isBroken || missing.contains { $0.key == key }
        let node = entry?.value ?? YAMLNode(content: isReported ? .broken : .empty, place: place)
        let section = child(key, node, at: entry?.place ?? place)
        children.append((key, [section], false))
        return section
    }

    /// Whether the key is written in the file.
    public func has(_ key: String) -> Bool { ask(key) != nil }

    /// Reports a fault that no format can see, such as two keys at odds. With no key it is about the whole section.
    public func fault(_ key: String?, _ problem: String, fix: String) {
        findings.faults.append(finding(key, problem, fix))
    }

    // MARK: Checks and free forms

    /// Gives advice that does not stop the hub.
    public func note(_ key: String?, _ problem: String, fix: String) {
        findings.notes.append(finding(key, "note: \(problem)", fix))
    }

    /// Takes keys that only Home Assistant's interface uses. `hubd check` says that they do nothing.
    public func passOver(_ keys: String...) {
        for key in keys where raw(key) != nil {
            note(key, "the hub does not use it", fix: "It does no harm")
            findings.notes[findings.notes.count - 1].isAboutLooks = true
        }
    }

    /// Reports the key as missing, with an example of its value, unless it is there.
    public func require(_ key: String, example: String) {
        record(key) { $0.isRequired = true }
        if !has(key), !node.isBroken { missing.append((key, example)) }
    }

    /// Whether the section is unreadable, which has been reported, so that checks across its keys would only add noise.
    public var isBroken: Bool { node.isBroken }

    /// Whether the key holds a single value, for keys that take either a word or settings.
    public func isScalar(_ key: String) -> Bool { node[key]?.value.text != nil }

    /// Whether the key is there with no value, which switches off what has a default.
    public func isNull(_ key: String) -> Bool { if case .empty? = ask(key)?.value.content { true } else { false } }

    /// Whether the key holds `[]`.
    public func isEmptyList(_ key: String) -> Bool { has(key) && items(key).isEmpty }

    /// A list of sections, or one section. An item without keys stands for a section with the one key `shorthand`.
    public func sections(_ key: String, shorthand: String? = nil) -> [Config] {
        record(key) { if shorthand == nil { ($0.isSection, $0.isList) = (true, true) } else { $0.isFreeForm = true } }
        if shorthand != nil, case .empty? = ask(key)?.value.content { return [] }
        let sections = items(key).map { item in
            let isBare = if case .map = item.content { false } else { !item.isBroken }
            return child(key, shorthand.flatMap { isBare ? item.wrapped(in: $0) : nil } ?? item, at: item.place)
        }
        children.append((key, sections, true))
        return sections
    }

    /// A value of any shape, as it was written.
    public func raw(_ key: String) -> YAMLNode? {
        record(key) { $0.isFreeForm = true }
        return ask(key)?.value
    }

    /// Returns the spelling of a key that the file uses, or else the first spelling.
    public func spelling(_ keys: String...) -> String {
        let used = keys.filter(has)
        if used.count > 1 { fault(used[1], "this is another spelling of \(used[0])", fix: "Keep one") }
        return used.first ?? keys[0]
    }

    /// Reports a section as unusable. Its unread keys are not reported, since they would only add noise.
    public func reject(_ key: String?, _ problem: String, fix: String) {
        if !isBroken { fault(key, problem, fix: fix) }
        isWhollyRead = true
    }

    /// Reports a fault in a part of a ``raw(_:)`` value.
    public func fault(_ key: String, at node: YAMLNode, _ problem: String, fix: String) {
        findings.faults.append(finding(key, problem, fix, at: node.place))
    }

    /// Gives an item of a list the name of its instance, and returns it.
    public func named(_ name: String) -> Config {
        self.name = name
        return self
    }

    /// The file and the line at which the section is written.
    var location: String { place.shortText }

    /// A path, which starts at the folder of the file that it is written in.
    public func path(_ key: String, default fallback: String) -> String {
        let resolved = (node[key]?.place ?? findings.root.place).resolve(optional(key, .text) ?? fallback)
        record(key) { if !fallback.isEmpty { $0.fallback = .string(fallback) } }
        if values[key] != "(hidden)" { values[key] = .string(resolved) }
        if node[key] != nil, path != "hub" { findings.namedFiles.insert(resolved) }
        return resolved
    }

    /// The absolute path of a file that must be readable, if the key is there.
    func file(_ key: String) -> String? {
        guard has(key) else { return nil }
        let file = URL(filePath: path(key, default: "")).path
        if !FileManager.default.isReadableFile(atPath: file) || file != file.printable {
            fault(
                key, "cannot read \(file)",
                fix: isForbidden(file) ? ServiceUnit.advice(onForbidden: file) : "Check the path and its permissions")
        }
        return file
    }

    // MARK: Reading

    func ask(_ key: String) -> YAMLNode.Entry? {
        asked.append(key)
        record(key) { _ in }
        return node[key]
    }

    private func record(_ key: String, _ change: (inout Setting) -> Void) {
        guard findings.settings != nil else { return }
        var setting = findings.settings?[fullKey(key)] ?? Setting(name: key, order: findings.settings?.count ?? 0)
        change(&setting)
        findings.settings?[fullKey(key)] = setting
    }

    func finding(_ key: String?, _ problem: String, _ fix: String, at place: Place? = nil) -> ConfigFault {
        ConfigFault(
            place: place ?? key.flatMap { node[$0]?.place } ?? self.place, key: key.map(fullKey) ?? path,
            problem: problem, fix: fix, mark: key.flatMap { node[$0]?.value.mark } ?? mark)
    }

    func child(_ key: String, _ node: YAMLNode, at place: Place) -> Config {
        var node = node
        node.isSecret = node.isSecret || self.node.isSecret
        return Config(name: key, path: fullKey(key), node: node, place: place, findings: findings, mark: mark)
    }

    private func fullKey(_ key: String) -> String { keyPath(key, below: path) }

    private func items(_ key: String) -> [YAMLNode] {
        guard let node = ask(key)?.value else { return [] }
        guard case .list(let items) = node.content else { return [node] }
        return items.map {
            var item = $0
            item.isSecret = item.isSecret || node.isSecret
            return item
        }
    }

    private func read<Value>(_ node: YAMLNode, _ format: Format<Value>, key: String) -> (value: Value?, shown: JSON) {
        func refuse(_ problem: String, _ fix: String) {
            findings.faults.append(finding(key, problem, fix, at: node.place))
        }
        let isSecret = format.isSecret || node.isSecret || self.node.isSecret
        switch node.content {
        case .scalar(let text):
            do {
                let value = try format.parse(text)
                return (value, isSecret || !findings.showsValues ? "(hidden)" : format.show(value))
            } catch {
                let subject = isSecret || format.hidesFaultyValue ? "the value" : "\"\(text.abridged(to: 60))\""
                refuse("\(subject) \(error.problem)", error.fix)
            }
        case .empty: refuse("it has no value", "Write one, such as \(format.example), or remove the key")
        case .list, .map: refuse("it takes a single value", "Write one, such as \(format.example)")
        case .broken: break
        }
        return (nil, .null)
    }
}
