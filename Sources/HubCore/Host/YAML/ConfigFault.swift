/// Joins keys with dots. A key far longer than any valid one is cut, since every fault below it repeats it.
func keyPath(_ key: String, below parent: String) -> String {
    let short = key.utf8.count > 100 ? key.abridged(to: 100) : key
    return parent.isEmpty ? short : "\(parent).\(short)"
}

/// A fault in the configuration: where it is, what is wrong and how to fix it. It never holds a secret.
package struct ConfigFault: Error, Hashable, CustomStringConvertible {
    let place: Place
    package let key: String
    package let problem: String
    package var fix: String
    package var mark: Int32?
    /// The entity that a note is about, if the hub has not seen it and it may yet appear.
    package var unseen: EntityID?
    /// Whether a note only says that a key for Home Assistant's interface is not used. A hub that starts does not log it.
    package var isAboutLooks = false

    static func advice(onUnseen id: EntityID, among known: [String]) -> String? {
        id.nearest(of: known).map { "This works once it appears. Or did you mean \($0)" }
    }

    package var location: String { place.text }

    package var description: String {
        "\(location): \(key.isEmpty ? "top level" : key): \(problem). \(fix).".printable
    }
}

extension [ConfigFault] {
    private static let mostOfOneKind = 5

    /// The notes as lines. Many of one kind are one line. A guess at a misspelt entity is a kind of its own.
    var summarized: [String] {
        var kinds: [[ConfigFault]] = []
        var places: [String: Int] = [:]
        for note in self {
            let kind =
                note.fix.includes("did you mean") && kinds.count < Limit.faultsShown / 10
                ? note.problem : String(note.fix.prefix { $0 != "." })
            if places[kind] == nil {
                places[kind] = kinds.count
                kinds.append([])
            }
            kinds[places[kind] ?? 0].append(note)
        }
        return kinds.prefix(Limit.faultsShown).flatMap { notes in
            notes.count <= (notes[0].isAboutLooks ? 1 : Self.mostOfOneKind)
                ? notes.map(\.description) : ["\(notes[0]) There are \(notes.count - 1) more notes of this kind."]
        } + (kinds.count > Limit.faultsShown ? ["And \(kinds.count - Limit.faultsShown) more kinds of note."] : [])
    }
}

struct ConfigFaults: Error, CustomStringConvertible {
    let all: [ConfigFault]

    var description: String {
        let hidden = all.count - Limit.faultsShown
        let rest = hidden > 0 ? ["And \(hidden) more. Correct these first, and check again."] : []
        return (all.prefix(Limit.faultsShown).map(\.description) + rest).joined(separator: "\n")
    }
}
