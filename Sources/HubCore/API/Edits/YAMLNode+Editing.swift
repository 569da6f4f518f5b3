// A section on its way to a form and back. JSON is YAML too, so a form's JSON is read like any other text.
extension YAMLNode {
    /// The words that YAML or a template would read as something other than text.
    private static let loadedWords: Set = [
        "on", "off", "yes", "no", "y", "n", "true", "false", "null", "none", "inf", "infinity", "nan",
    ]

    /// Reads a text as the hub reads a file of its own. It throws a refusal with `faults`, as ``Edits`` gives them.
    ///
    /// With `leniently`, a part that cannot be used, such as a `!secret`, is left empty.
    public init(edited text: String, leniently: Bool = false) throws(Reply) {
        let loader = Loader(confinedAs: leniently ? .pattern : .configuration)
        func refusal(_ faults: [ConfigFault]) -> Reply {
            Verdict(refusal: "It has faults.", faults: faults.map { Finding($0, key: "", name: "") }).reply
        }
        do { self = try loader.load(Array(text.utf8), file: "", key: "", depth: 0).unlisted } catch {
            throw refusal([error] + loader.faults + loader.quoteNotes)
        }
        // A phone's keyboard curls quotes by itself, so on the page they are a fault and not just a note.
        let faults = loader.faults + loader.quoteNotes
        guard leniently || faults.isEmpty else { throw refusal(faults) }
    }

    /// The node as JSON, with its members in their order, since one variable may use another.
    public var orderedJSON: String {
        switch content {
        case .empty, .broken: return "null"
        case .list(let items): return "[\(items.map(\.orderedJSON).joined(separator: ","))]"
        case .map(let entries):
            return "{\(entries.map { "\(JSON.string($0.key).text):\($0.value.orderedJSON)" }.joined(separator: ","))}"
        case .scalar(let text):
            if !isQuoted, ["true", "false"].contains(text.lowercased()) { return text.lowercased() }
            // A script rounds a whole number of more digits.
            if !isQuoted, text.count < 16, case .number? = try? JSON(parsing: Array(text.utf8)) { return text }
            return JSON.string(text).text
        }
    }

    /// The node as the text of a file, with quotes only where they matter.
    public var tidyText: String {
        replacing { node in
            guard let text = node.text, text.first?.isLetter == true, !Self.loadedWords.contains(text.lowercased())
            else { return nil }
            var plain = node
            plain.isQuoted = false
            return plain
        }.written
    }

    /// The only item of a list, which is how a section is copied from a file of several. Any other node stays.
    var unlisted: YAMLNode {
        if case .list(let items) = content, items.count == 1 { items[0] } else { self }
    }

    /// The node without its secrets and codes, each of which is written as `!secret`.
    public var withoutSecrets: YAMLNode { withoutSecrets(of: []) }

    /// `secretEntities` are the ids of entities that hold codes. What they are compared with or set to is hidden too.
    func withoutSecrets(of secretEntities: [String], isAboutOne: Bool = false) -> YAMLNode {
        func hidden(_ node: YAMLNode, as name: String) -> YAMLNode {
            YAMLNode(content: .scalar("(hidden)"), place: node.place, reference: node.reference ?? .secret(name))
        }
        guard !isSecret else { return hidden(self, as: "hidden") }
        switch content {
        case .list(let items): return with(.list(items.map { $0.withoutSecrets(of: secretEntities) }))
        case .map(let entries):
            let subjects = [self, self["target"]?.value].flatMap { $0?["entity_id"]?.value.items ?? [] }
            let isAboutOne = isAboutOne || subjects.contains { $0.text.map(secretEntities.contains) == true }
            let shown = entries.map { entry in
                let isCode =
                    entry.value.text != nil && ["code", "webhook_id"].contains(entry.key)
                    || isAboutOne && ["to", "from", "not_to", "not_from", "state", "value"].contains(entry.key)
                let value =
                    isCode
                    ? hidden(entry.value, as: entry.key)
                    : entry.value.withoutSecrets(of: secretEntities, isAboutOne: isAboutOne)
                return Entry(key: entry.key, place: entry.place, value: value)
            }
            return with(.map(shown))
        case .scalar(let text) where text.includes("{") && secretEntities.contains(where: text.includes):
            return hidden(self, as: "template")
        case .scalar, .empty, .broken: return self
        }
    }

    func holds(under keys: [String]?, where test: (String) -> Bool) -> Bool {
        switch content {
        case .scalar(let text): keys == nil && test(text)
        case .list(let items): items.contains { $0.holds(under: keys, where: test) }
        case .map(let entries):
            entries.contains { $0.value.holds(under: keys?.contains($0.key) == true ? nil : keys, where: test) }
        case .empty, .broken: false
        }
    }
}
