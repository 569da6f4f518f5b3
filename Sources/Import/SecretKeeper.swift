import HubCore

/// Collects the secrets that an import uses, and turns those that were written in plain sight into named secrets.
struct SecretKeeper {
    private static let secretKeys = [
        "password", "token", "api_key", "webhook_id", "code", "ntfy", "master_password",
    ]
    private static let plainKeys = [
        "method", "content_type", "content-type", "accept", "timeout", "verify_ssl", "username", "scan_interval",
        "authentication", "encoding",
        "seconds", "minutes", "hours", "days",
    ]

    private let theirs: YAMLNode?
    private var made: [(String, YAMLNode?)] = []

    init(_ theirs: YAMLNode?) { self.theirs = theirs }

    var names: Set<String> { Set((theirs?.entries.map(\.key) ?? []) + made.map(\.0)) }

    /// Replaces the plain secrets in `node` with references. A secret that has no name yet gets one too.
    mutating func hide(in piece: Piece) -> YAMLNode {
        guard piece.key == "rest" else {
            return hide(in: piece.node, owner: piece.label, isRequest: piece.key == "rest_command")
        }
        let sensors = piece.node.entries.filter { $0.key.hasSuffix("sensor") }.map { ($0.key, Optional($0.value)) }
        return hide(
            in: piece.node.renaming(["sensor": nil, "binary_sensor": nil]), owner: piece.label, isRequest: true
        ).setting(sensors)
    }

    private mutating func hide(in node: YAMLNode, owner: String, isRequest: Bool) -> YAMLNode {
        node.replacing { part in
            if case .secret("")? = part.reference { return keep(part, as: owner) }
            // A token can stand anywhere in a command or a request.
            if owner.hasPrefix("shell_command."), part.reference == nil, part.text != nil {
                return keep(part, as: owner)
            }
            func isBare(_ entry: YAMLNode.Entry) -> Bool {
                guard entry.value.reference == nil, let text = entry.value.text else { return false }
                if isRequest { return !Self.plainKeys.contains(entry.key.lowercased()) }
                if owner.hasPrefix("esphome.") { return entry.key == "key" }
                // A template in a step stays readable, but a camera's or a calendar's address can hold a token whatever else it has.
                let isFetched = ["camera.", "image.", "calendar."].contains(where: owner.hasPrefix)
                if isFetched, entry.key.hasSuffix("url") { return true }
                return Self.secretKeys.contains(entry.key) && !text.includes("{{") && !text.includes("{%")
                    || ["initial", "first_state"].contains(entry.key) && part.value("mode")?.text == "password"
            }
            guard part.reference == nil, part.entries.contains(where: isBare) else { return nil }
            return part.making(
                members: part.entries.map {
                    (
                        $0.key,
                        isBare($0)
                            ? keep($0.value, as: "\(owner) \($0.key)")
                            : hide(in: $0.value, owner: owner, isRequest: isRequest)
                    )
                })
        }
    }

    /// Returns the `secrets.yaml` for a configuration. A secret that was never found is in it too, since a disabled
    /// automation still names it.
    func file(for configuration: YAMLNode) -> YAMLNode {
        var used: Set<String> = []
        configuration.visit { if case .secret(let name)? = $0.reference { used.insert(name) } }
        let own = Dictionary(made) { $1 }
        return configuration.making(
            members: used.sorted().map {
                ($0, (own[$0] ?? nil) ?? theirs?.value($0) ?? configuration.making("missing"))
            })
    }

    private mutating func keep(_ node: YAMLNode, as wish: String) -> YAMLNode {
        var value = node
        var stem = wish.slug ?? "secret"
        value.reference = nil
        let known = made.first { $0.1?.text == node.text }?.0
        if known == nil {
            while theirs?[stem] != nil || made.contains(where: { $0.0 == stem }) { stem += "_" }
            made.append((stem, value))
        }
        value.reference = .secret(known ?? stem)
        value.isSecret = true
        return value
    }
}
