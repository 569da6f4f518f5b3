/// The keys of a hub's plugins, for people and for editors.
struct Reference {
    private struct Part {
        let key: String
        let layout: Layout
        let summary: String
        /// Finds the part's settings. That takes a while, so it is done only for the parts that are shown.
        let findSettings: () throws -> [Setting]
        /// The heading of a plain list of the part's keys, if that list is shown in place of a table.
        let listHeading: String?

        var heading: String { layout == .named ? "\(key).NAME" : key }
    }

    static var commands: [Subcommand] {
        [
            Subcommand(
                "plugins", operands: ["[KEY]"], summary: "List the plugins of this program, or the settings of one.",
                options: [.init("--markdown", help: "Write the whole reference.")]
            ) { call in
                let reference = Reference(call.plugins)
                Console.say(
                    try call.arguments.has("--markdown")
                        ? reference.markdown() : reference.text(about: call.arguments.operands.first))
            },
            Subcommand("schema", summary: "Print a JSON Schema of the configuration, for editors.", options: []) {
                Console.say(JSON.encode(try Reference($0.plugins).schema(), pretty: true))
            },
        ]
    }

    private let parts: [Part]
    private let catalogue: Catalogue

    private init(_ plugins: [any Plugin.Type]) {
        catalogue = Catalogue(plugins)
        let own = HubSettings.help.map { (key: $0, layout: Layout.single, help: $1) }
        let added = plugins.flatMap { $0.extensions }.reduce(into: [:]) { all, next in
            all.merge(next.keyHelp) { first, _ in first }
        }
        parts = (own + plugins.map { ($0.key, $0.layout, $0.help.adding(added)) }).map { key, layout, help in
            let path = layout == .named ? [key, "name"] : [key]
            let probe = Probe(plugins: plugins, help: help)
            return Part(
                key: key, layout: layout, summary: help.summary,
                findSettings: { layout == .named || layout == .single ? try probe.settings(below: path) : [] },
                listHeading: help.others)
        }
    }

    // MARK: For people

    private func text(about key: String?) throws -> String {
        guard let key else { return Listing.aligned(parts.map { [$0.heading, $0.summary] }) }
        guard let part = parts.first(where: { $0.key == key }) else {
            throw UsageError(
                "No plugin has that key. \(key.nearest(of: parts.map(\.key)).map { "Did you mean \($0)?" } ?? "`hubd plugins` lists them.")"
            )
        }
        if let list = try Self.list(part) { return "\(part.heading): \(part.summary) \(list)".replacing("`", with: "") }
        var shown: [String: String] = [:]
        let rows = Self.rows(try part.findSettings(), in: part.heading, shown: &shown).map {
            $0.map { $0.replacing("`", with: "") }
        }
        return "\(part.heading): \(part.summary)"
            + (rows.isEmpty ? "" : "\n\n" + Listing.aligned([["KEY", "DEFAULT", "MEANING"]] + rows))
    }

    private func markdown() throws -> String {
        var shown: [String: String] = [:]
        let sections = try parts.map { part in
            if let list = try Self.list(part) { return "## `\(part.heading)`\n\n\(part.summary) \(list)" }
            let rows = Self.rows(try part.findSettings(), in: part.heading, shown: &shown).map {
                "| \($0.joined(separator: " | ")) |"
            }
            let table = rows.isEmpty ? [] : ["", "| Key | Default | Meaning |", "|---|---|---|"] + rows
            return (["## `\(part.heading)`", "", part.summary] + table).joined(separator: "\n")
        }
        let introduction =
            "`hubd plugins --markdown` writes this page from the code. [Configuration](configuration.md) explains the file."
        return (["# Every key, domain and signal", introduction] + sections + catalogue.markdown).joined(
            separator: "\n\n")
    }

    private static func list(_ part: Part) throws -> String? {
        guard let heading = part.listHeading else { return nil }
        let names = try part.findSettings().sorted(by: \.name).map {
            $0.isRequired ? "**`\($0.name)`**" : "`\($0.name)`"
        }
        return "\(heading)\n\n\(names.joined(separator: " "))"
    }

    /// `shown` has the sections that are listed already, by their rows, so that a device's keys are listed only once.
    private static func rows(
        _ settings: [Setting], in heading: String, prefix: String = "", shown: inout [String: String]
    ) -> [[String]] {
        settings.flatMap { setting in
            let key = prefix + setting.name
            let fallback = setting.isRequired ? "required" : setting.fallback.map { "`\($0.string ?? $0.text)`" } ?? ""
            let choices =
                setting.words.count > 1
                ? " \(setting.isList ? "Some" : "One") of \(setting.words.map { "`\($0)`" }.joined(separator: ", "))."
                : ""
            let meaning =
                setting.help + (choices.isEmpty && setting.isList && !setting.isSection ? " One, or a list." : choices)
            var nothing: [String: String] = [:]
            let signature = rows(setting.children, in: "", shown: &nothing).description
            if setting.children.count > 1, let earlier = shown[signature] {
                return [["`\(key)`", fallback, "\(meaning) As `\(earlier)`."]]
            }
            shown[signature] = "\(heading).\(key)"
            return [["`\(key)`", fallback, meaning]]
                + rows(setting.children, in: heading, prefix: key + ".", shown: &shown)
        }
    }

    // MARK: For editors

    private func schema() throws -> JSON {
        var properties: [String: JSON] = [:]
        for part in parts {
            var members: [String: JSON]
            switch part.layout.kind {
            case .single: members = Self.section(try part.findSettings())
            case .named:
                members = [
                    "type": ["object", "null"], "propertyNames": ["pattern": "^[a-z0-9_]{1,64}$"],
                    "additionalProperties": .object(Self.section(try part.findSettings())),
                ]
            case .list(let otherKey):
                members = [:]
                properties[otherKey] = ["description": .string(part.summary)]
            }
            members["description"] = .string(part.summary)
            properties[part.key] = .object(members)
        }
        return [
            "$schema": "http://json-schema.org/draft-07/schema#", "title": "hubd", "type": "object",
            "properties": .object(properties), "additionalProperties": false,
        ]
    }

    private static func section(_ settings: [Setting]) -> [String: JSON] {
        [
            "type": ["object", "null"], "additionalProperties": .bool(settings.isEmpty),
            "properties": .object(Dictionary(settings.map { ($0.name, schema(of: $0)) }) { $1 }),
            "required": .array(settings.filter(\.isRequired).map { .string($0.name) }),
        ]
    }

    /// An editor guesses a value's type by YAML's rules, where the hub reads it as text. So any single value will do.
    private static func schema(of setting: Setting) -> JSON {
        let value: JSON =
            setting.words.isEmpty
            ? ["type": ["string", "number", "boolean"]] : ["enum": .array(setting.words.map(JSON.string))]
        let shapes =
            (setting.example == nil ? [] : [value])
            + (setting.isSection ? [JSON.object(section(setting.children))] : [])
        var members: [String: JSON] = ["description": .string(setting.help)]
        members["default"] = setting.fallback
        if !shapes.isEmpty, !setting.isFreeForm {
            members["anyOf"] = .array(
                shapes + (setting.isList ? [["type": "array", "items": ["anyOf": .array(shapes)]]] : []))
        }
        return .object(members)
    }
}
