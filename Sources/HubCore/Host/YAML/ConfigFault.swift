/// A place in a configuration file.
struct Place: Hashable {
    let file: String
    let line: Int

    var shortText: String {
        file.withBytes { String(utf8: $0[($0.lastIndex(of: UInt8(ascii: "/")).map { $0 + 1 } ?? 0)...]) } + ":"
            + String(line)
    }

    /// Resolves a path that was written at this place.
    func resolve(_ path: String) -> String {
        guard !path.hasPrefix("/"), let slash = file.lastIndex(of: "/") else { return path }
        return file[...slash] + path
    }
}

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
    package let fix: String
    package var mark: Int32?
    /// The entity that a note is about, if the hub has not seen it and it may yet appear.
    package var unseen: EntityID?

    package var location: String { "\(place.file):\(place.line)" }

    package var description: String {
        "\(place.file):\(place.line): \(key.isEmpty ? "top level" : key): \(problem). \(fix).".printable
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
