/// The domains and signals of a program, for the reference.
struct Catalogue {
    private let domains: [DomainDescriptor]
    private let signals: [SignalKind]

    init(_ plugins: [any Plugin.Type]) {
        domains = DomainDescriptor.all(besides: plugins.extensions()).sorted(by: \.name.word)
        signals = plugins.extensions()
    }

    var markdown: [String] {
        let rows = signals.map { "| `\($0.name)` | \($0.help) |" }
        return [
            "## Domains",
            "Any entity may also be `unknown` or `unavailable`. [Topics](topics.md#commands-and-replies) shows how to call an action.",
        ]
            + domains.map(Self.section) + [
                "## Signals", "Each is JSON on `hub/signals/KIND/SUBJECT`. See [topics](topics.md#signals).",
                (["| Kind | Meaning |", "|---|---|"] + rows).joined(separator: "\n"),
            ]
    }

    private static func section(_ domain: DomainDescriptor) -> String {
        let states =
            domain.states.isEmpty ? "" : " Its states are \(domain.states.map { "`\($0)`" }.joined(separator: ", "))."
        let traits = domain.traits.map { "- The trait `\($0)`: \($1)" }
        var described: [[String]: String] = [:]
        let rows = domain.actions.map { action in
            let fields =
                action.fields?.map { "`\($0.name)`\($0.isRequired ? " (required)" : ""): \($0.expectation(nil))" } ?? [
                    "anything"
                ]
            let earlier = fields.count > 2 ? described[fields] : nil
            described[fields] = earlier ?? action.name
            let needs = action.trait.map { " It needs the trait `\($0)`." } ?? ""
            let data = earlier.map { "As for `\($0)`" } ?? (fields.isEmpty ? "None" : fields.joined(separator: "; "))
            return
                "| `\(action.name)` | \(action.word.map { "`\($0)`" } ?? "None") | \(action.summary)\(needs) | \(data) |"
        }
        let table = rows.isEmpty ? [] : ["| Action | Word | Meaning | Data |", "|---|---|---|---|"] + rows
        return [["### `\(domain.name.word)`"], [domain.summary + states], traits, table].filter { !$0.isEmpty }
            .map { $0.joined(separator: "\n") }.joined(separator: "\n\n")
    }
}
