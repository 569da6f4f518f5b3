/// The file and line at which a section is written now. A reload may move a section that it does not replace.
public struct Location: CustomStringConvertible {
    fileprivate let place: Place
    fileprivate let lifetime: Lifetime?

    /// The file's name and the line, as in `rules.yaml:12`.
    public var description: String { (lifetime?.moves[place] ?? place).shortText }
}

extension Context {
    /// Where a section of this instance is written, for a trace or a message that is given later.
    public func location(of section: Config) -> Location { Location(place: section.place, lifetime: lifetime) }
}

extension YAMLNode {
    /// Notes where the node and its parts stand in `newer`, which has the same content, if that is elsewhere.
    func noteMoves(to newer: YAMLNode, in moves: inout [Place: Place]) {
        if place != newer.place, moves[place] == nil { moves[place] = newer.place }
        if case .list(let items) = content {
            for (item, moved) in zip(items, newer.items) { item.noteMoves(to: moved, in: &moves) }
        }
        for entry in entries {
            guard let moved = newer[entry.key] else { continue }
            if entry.place != moved.place, moves[entry.place] == nil { moves[entry.place] = moved.place }
            entry.value.noteMoves(to: moved.value, in: &moves)
        }
    }
}
