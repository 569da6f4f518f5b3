import FoundationEssentials

/// The files and folders that one configuration was read from. Each is read once, so a stored copy of this object gives
/// the same configuration again, whatever has happened to the files.
final class ConfigFiles: Codable {
    private var contents: [String: Data] = [:]
    private var listings: [String: [String]] = [:]

    var paths: [String] { Array(contents.keys) }

    func read(_ path: String) throws(Failure) -> [UInt8] {
        if let known = contents[path] { return Array(known) }
        let content = try readFile(path)
        contents[path] = Data(content)
        return content
    }

    /// Returns the paths below a folder at any depth, or nil if the folder cannot be read.
    func list(_ folder: String) -> [String]? {
        listings[folder] = listings[folder] ?? (try? FileManager.default.subpathsOfDirectory(atPath: folder))?.sorted()
        return listings[folder]
    }

    func isSame(as other: ConfigFiles) -> Bool { contents == other.contents && listings == other.listings }
}
