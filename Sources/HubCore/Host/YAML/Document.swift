/// A configuration as one tree, with its aliases, includes and secrets resolved.
package struct Document {
    package private(set) var root: YAMLNode
    /// Whether the document is only a part of a configuration.
    private(set) var isFragment = false
    /// Whether the document is made up, to see which keys the plugins ask for.
    var isProbe = false
    /// The faults that are found before any key is read, such as a key given twice.
    package let faults: [ConfigFault]
    /// A note for each text that stands in curly quotes.
    let quoteNotes: [ConfigFault]

    /// The content of `secrets.yaml`, if the document has used that file.
    package private(set) var secrets: YAMLNode?
    let sideFiles: SideFiles

    /// Makes a document from a tree that was built in memory. Its side files lie beside the file that `root` names.
    package init(root: YAMLNode) {
        self.root = root
        faults = []
        quoteNotes = []
        sideFiles = SideFiles(beside: root.place)
    }

    package init(path: String, text: String?, dialect: Loader.Dialect = .configuration) throws {
        let content: [UInt8]
        do { content = try text.map { Array($0.utf8) } ?? readFile(path) } catch {
            throw Failure("Cannot read the configuration \(path): \(error).")
        }
        let loader = Loader(secretsPath: Place(file: path, line: 1).resolve("secrets.yaml"), dialect: dialect)
        do { root = try loader.load(content, file: path, key: "", depth: 0) } catch {
            // A fault that stopped the file from being read is listed first, since a long list is cut short.
            throw ConfigFaults(all: [error] + loader.faults + loader.quoteNotes)
        }
        (faults, quoteNotes, secrets) = (loader.faults, loader.quoteNotes, loader.secrets)
        sideFiles = SideFiles(beside: Place(file: path, line: 1))
    }

    /// Reads a file that holds only what would stand below `key`, unless it has that key or one of `spellings` itself.
    init(path: String, below key: String, spellings: [String]) throws {
        try self.init(path: path, text: nil)
        isFragment = true
        if case .empty = root.content { return }
        if !root.entries.contains(where: { spellings.contains($0.key) }) { root = root.wrapped(in: key) }
    }
}
