// The top level, which the hub reads.
extension Config {
    convenience init(root document: Document) {
        let root = document.root
        self.init(name: "", path: "", node: root, place: root.place, findings: Findings(document))
        if case .empty = root.content {
            fault(nil, "the file has no settings", fix: "Start from the example, hubd.yaml")
        }
    }

    /// Reads a file that is no hub's configuration, for a ``Subcommand``. Its faults are thrown as a ``UsageError``.
    public static func read<Value>(file: String, _ read: (Config) -> Value) throws -> Value {
        let root: Config
        do { root = Config(root: try Document(path: file, text: nil)) } catch { throw UsageError("\(error)") }
        let value = read(root)
        root.finish(registry: nil)
        guard root.faults.isEmpty else { throw UsageError(ConfigFaults(all: root.faults).description) }
        return value
    }

    /// Reads settings that a client has sent while the hub runs. It throws the first of their faults.
    public static func read<Value>(_ settings: JSON, _ read: (Config) -> Value) throws(Failure) -> Value {
        guard let document = try? Document(path: "", text: settings.text, isConfined: true) else {
            throw Failure("it is too large, or holds a character that YAML does not allow")
        }
        let root = Config(root: document)
        root.findings.makeLive()
        let value = read(root)
        root.finish(registry: nil)
        guard let fault = root.findings.faults.first else { return value }
        throw Failure("\(fault.key): \(fault.problem). \(fault.fix)".printable)
    }

    /// The faults, in file order. If there are any, notes on curly quotes join them, since those are often the cause.
    var faults: [ConfigFault] { findings.faults.isEmpty ? [] : inFileOrder(findings.faults + findings.looseNotes) }
    var notes: [ConfigFault] { inFileOrder(findings.notes + findings.looseNotes) }

    var effective: JSON {
        // What was read as it stands has no entry in `values`.
        var members = Dictionary(node.entries.map { ($0.key, node.isSecret ? "(hidden)" : $0.value.shown.hidingCodes) })
        { $1 }
        members.merge(values) { $1 }
        for (key, sections, isList) in children {
            members[key] = isList ? .array(sections.map(\.effective)) : sections.first?.effective
        }
        return .object(members)
    }

    /// Lets go of what only served to find faults, which takes more memory than the sections themselves.
    func forgetReading() {
        findings.notes = []
        findings.claims = [:]
        findings.entityReferences = []
        findings.holders = [:]
        asked = []
        values = [:]
        for (_, sections, _) in exchange(&children, with: []) { for section in sections { section.forgetReading() } }
    }

    /// Returns one section for each instance of a plugin.
    func sections(for type: any Plugin.Type) -> [Config] {
        switch type.layout.kind {
        case .named: has(type.key) ? instances(of: type.key) : []
        case .single: has(type.key) ? [section(type.key)] : []
        case .list(let otherKey): has(type.key) || has(otherKey) ? [part(holding: [type.key, otherKey])] : []
        }
    }

    /// Returns a copy of the top level that holds only these keys.
    private func part(holding keys: [String]) -> Config {
        let part = YAMLNode(content: .map(keys.compactMap(ask)), place: node.place)
        return Config(name: "", path: "", node: part, place: place, findings: findings)
    }

    private func instances(of pluginKey: String) -> [Config] {
        let plugin = section(pluginKey)
        // The entries are read directly, since `section` searches for each name, which would make a large file slow.
        plugin.isWhollyRead = true
        return plugin.node.entries.map { entry in
            func fault(_ problem: String, _ fix: String) {
                findings.faults.append(plugin.finding(entry.key, problem, fix, at: entry.place))
            }
            do throws(BadValue) { _ = try Format.name.parse(entry.key) } catch {
                fault("this \(error.problem)", error.fix)
            }
            let isSetting = entry.value.text != nil
            if isSetting {
                fault(
                    "a name is expected here, not a setting",
                    "Put a name such as main: under \(pluginKey):, and the settings under that name")
            }
            let instance = plugin.child(
                entry.key, isSetting ? YAMLNode(content: .broken, place: entry.place) : entry.value, at: entry.place)
            plugin.children.append((entry.key, [instance], false))
            return instance
        }
    }

    /// Reports what can only be known when all is read: unknown keys, missing ones and undefined entities.
    func finish(registry: EntityRegistry?, passingOver unread: Set<ObjectIdentifier> = []) {
        reportUnreadAndMissing(passingOver: unread)
        reportCircles()
        guard let registry else { return }
        for (id, section, key) in findings.entityReferences { section.entity(id, key: key, in: registry) }
    }

    private func reportUnreadAndMissing(passingOver unread: Set<ObjectIdentifier>) {
        guard !unread.contains(ObjectIdentifier(self)) else { return }
        lazy var known = Set(asked)
        var misspelt: Set<String> = []
        for entry in node.entries where !isWhollyRead && !asked.contains(entry.key) {
            // In `{pin:1234}` the missing space makes the value part of the key, and it may be a secret.
            let name = String(entry.key.prefix { !":= ".contains($0) })
            if path.isEmpty, let (problem, fix) = ForeignWords.fault(ofKey: name) {
                findings.faults.append(finding(name, problem, fix, at: entry.place))
                continue
            }
            let nearest = findings.hints.take(known).flatMap { name.nearest(of: $0) }
            if let nearest { misspelt.insert(nearest) }
            let fix =
                nearest.map { $0 == name ? "Write a colon and a space after it" : "Write \"\($0)\"" }
                ?? "Remove it, or check its indentation" + (known.isEmpty ? "" : "; known here: ")
                + known.sorted().joined(separator: ", ").abridged(to: 700)
            findings.faults.append(finding(name, "unknown key", fix, at: entry.place))
        }
        for (key, example) in missing where !misspelt.contains(key) {
            fault(key, "it is missing", fix: "Add it, like \(key): \(example)")
        }
        for child in children.flatMap(\.sections) { child.reportUnreadAndMissing(passingOver: unread) }
    }

    private func inFileOrder(_ findings: [ConfigFault]) -> [ConfigFault] {
        Array(inOrderWithoutRepeats: findings).sorted {
            ($0.place.file, $0.place.line) < ($1.place.file, $1.place.line)
        }
    }
}

extension JSON {
    /// The value with each `code` hidden, since a step's data can hold the code of a lock or an alarm.
    fileprivate var hidingCodes: JSON {
        guard var members = object?.mapValues(\.hidingCodes) else {
            return array.map { .array($0.map(\.hidingCodes)) } ?? self
        }
        if members["code"] != nil { members["code"] = "(hidden)" }
        return .object(members)
    }
}
