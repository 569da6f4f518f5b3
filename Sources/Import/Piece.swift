import HubCore

/// One thing that an import carries over, such as an automation or a helper.
struct Piece {
    /// The top-level key of hubd's configuration under which the piece goes.
    let key: String
    /// The piece's name below `key`. It is nil for an item of a list, and for the only section below its key.
    let name: String?
    var node: YAMLNode
    /// The id of the entity or the action that the piece makes.
    var id: String?
    /// The other entities that it makes.
    var furtherIDs: [String] = []
    /// The reasons for which the piece is switched off or left out.
    var obstacles: [Obstacle] = []
    /// The reasons for which a piece that is on does less than it did.
    var shortfalls: [Obstacle] = []
    /// An entity that the piece names and that nothing has defined, which discovery may yet bring.
    var awaited: String?

    init(_ key: String, _ name: String? = nil, _ node: YAMLNode, id: String? = nil) {
        self.key = key
        self.name = name
        self.node = node
        self.id = id
    }

    /// The key of a piece that holds the owner's settings for one discovered entity.
    static let discoveredEntity = "discovery.entities"

    var missing: String? { obstacles.first?.reason }

    /// Whether the piece is an automation or a script. Those stay in the configuration, switched off, when something is
    /// missing.
    var isRoutine: Bool { key == "automations" || key == "script" }
    var label: String { id ?? [key, name].compactMap(\.self).joined(separator: ".") }

    /// Each pair of words with a dot between them, which covers every entity and action that the piece names.
    var mentions: Set<String> {
        var found: Set<String> = []
        node.renaming(["alias": nil, "description": nil]).visit { part in
            for text in [part.text].compactMap(\.self) + part.entries.map(\.key) where part.reference == nil {
                _ = text.replacingIDs {
                    if $0.contains(".") { found.insert($0) }
                    return nil
                }
            }
        }
        return found
    }

    /// The piece as it is written in the configuration.
    var written: YAMLNode {
        guard isRoutine, let missing else { return node }
        let members = node.entries.map { ($0.key, Optional($0.value)) }
        return node.making(
            members: members.filter { ["id", "alias"].contains($0.0) } + [("disabled", node.making(missing))] + members)
    }
}

extension [Piece] {
    private static let lists = ["automations", "scene", "template", "rest", Piece.discoveredEntity]

    /// The whole configuration. The mark of each piece is its index.
    func configuration(at root: YAMLNode) -> YAMLNode {
        var keys = [String]()
        var members = [String: [(String?, YAMLNode)]]()
        for (index, piece) in enumerated() where piece.missing == nil || piece.isRoutine {
            var node = piece.written
            node.mark = Int32(index)
            if members[piece.key] == nil { keys.append(piece.key) }
            members[piece.key, default: []].append((piece.name, node))
        }
        func section(_ key: String) -> YAMLNode? {
            guard let all = members[key] else { return nil }
            if Self.lists.contains(key) { return root.making(all.map(\.1)) }
            if key == "discovery" {
                return all[0].1.renaming([:], adding: [("entities", section(Piece.discoveredEntity))]).marked(
                    like: all[0].1)
            }
            return all[0].0 == nil ? all[0].1 : root.making(members: all.map { ($0 ?? "", $1) })
        }
        return root.making(members: keys.filter { $0 != Piece.discoveredEntity }.map { ($0, section($0)) })
    }
}

extension YAMLNode {
    fileprivate func marked(like other: YAMLNode) -> YAMLNode {
        var node = self
        node.mark = other.mark
        return node
    }
}
