/// A configuration as one tree, with its aliases, includes and secrets resolved.
package struct Document {
    package internal(set) var root: YAMLNode
    /// The tree without the sections that the hub owns.
    let written: YAMLNode
    /// Whether the document is only a part of a configuration.
    private(set) var isFragment = false
    /// Whether the document is made up, to see which keys the plugins ask for.
    var isProbe = false
    /// The faults that are found before any key is read, such as a key given twice.
    package internal(set) var faults: [ConfigFault]
    /// The notes that may also explain a fault, such as one for each text that stands in curly quotes.
    var looseNotes: [ConfigFault]

    /// The content of `secrets.yaml`, if the document has used that file.
    package private(set) var secrets: YAMLNode?
    let sideFiles: SideFiles

    /// Makes a document from a tree that was built in memory. Its side files lie beside the file that `root` names.
    package init(root: YAMLNode) { self.init(root: root, sideFiles: SideFiles(beside: root.place)) }

    init(root: YAMLNode, sideFiles: SideFiles) {
        self.root = root
        written = root
        faults = []
        looseNotes = []
        self.sideFiles = sideFiles
    }

    package init(path: String, text: String?, dialect: Loader.Dialect = .configuration, isConfined: Bool = false) throws
    {
        try self.init(path: path, text: text, dialect: dialect, isConfined: isConfined, files: ConfigFiles())
    }

    init(path: String, text: String?, dialect: Loader.Dialect, isConfined: Bool, files: ConfigFiles) throws {
        let content: [UInt8]
        do { content = try text.map { Array($0.utf8) } ?? files.read(path) } catch {
            let advice = isForbidden(path) ? " \(ServiceUnit.advice(onForbidden: path))." : ""
            throw Failure("Cannot read the configuration \(path): \(error).\(advice)")
        }
        let secretsPath = Place(file: path, line: 1).resolve("secrets.yaml")
        let loader =
            isConfined ? Loader(confinedAs: dialect) : Loader(secretsPath: secretsPath, dialect: dialect, files: files)
        do { root = try loader.load(content, file: path, key: "", depth: 0) } catch {
            // A fault that stopped the file from being read is listed first, since a long list is cut short.
            throw ConfigFaults(all: [error] + loader.faults + loader.quoteNotes)
        }
        root.isConfined = isConfined
        written = root
        faults = loader.faults
        looseNotes = loader.quoteNotes
        secrets = loader.secrets
        sideFiles = SideFiles(beside: Place(file: path, line: 1), files: files)
    }

    /// Reads a file that holds only what would stand below `key`, unless it has that key or one of `spellings` itself.
    init(path: String, below key: String, spellings: [String]) throws {
        try self.init(path: path, text: nil)
        isFragment = true
        if case .empty = root.content { return }
        if !root.entries.contains(where: { spellings.contains($0.key) }) { root = root.wrapped(in: key) }
    }
}
