/// A place in a configuration file.
struct Place: Hashable {
    let file: String
    let line: Int

    /// Resolves a path that was written at this place.
    func resolve(_ path: String) -> String {
        guard !path.hasPrefix("/"), let slash = file.lastIndex(of: "/") else { return path }
        return file[...slash] + path
    }
}

/// Says where, what and how to fix it. It never holds a secret.
package struct ConfigFault: Error, Hashable, CustomStringConvertible {
    let place: Place
    let key: String
    let problem: String
    let fix: String

    package var description: String {
        "\(place.file):\(place.line): \(key.isEmpty ? "top level" : key): \(problem). \(fix).".printable
    }
}

struct ConfigFaults: Error, CustomStringConvertible {
    let all: [ConfigFault]

    var description: String { all.map(\.description).joined(separator: "\n") }
}
