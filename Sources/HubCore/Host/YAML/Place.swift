/// A place in a configuration file.
struct Place: Hashable {
    let file: String
    let line: Int

    var text: String { "\(file):\(line)" }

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
