// The sections that the hub owns join those that people have written.
extension Document {
    /// Reads a configuration with the hub's own files, after `change` has had its say on those.
    init(
        configurationAt path: String, files: ConfigFiles = ConfigFiles(), plugins: [any Plugin.Type],
        change: (inout MadeFiles) -> Void = { _ in }
    ) throws {
        try self.init(path: path, text: nil, dialect: .configuration, isConfined: false, files: files)
        var made = try MadeFiles(reading: HubSettings.dataFolder(in: Config(root: self).section("hub")))
        change(&made)
        if made.isClosed {
            looseNotes.append(
                ConfigFault(
                    place: root.place, key: "", problem: "note: what was made on the page is not checked",
                    fix: "Run this as a user who may read \(made.folder)"))
        }
        guard !made.contents.isEmpty, case .map = root.content else { return }
        for kind in plugins.extensions() as [Editable] {
            let files = made.files(under: kind.key)
            if let folder = kind.sideFolder {
                for file in files { sideFiles.add(file.content, as: "\(folder)/\(file.name).yaml", from: file.path) }
            } else if !files.isEmpty, let plugin = plugins.first(where: { $0.key == kind.key }) {
                add(files, of: plugin)
            }
        }
    }

    /// Adds files to a plugin's list or to its names.
    mutating func add(_ files: [(name: String, path: String, content: [UInt8])], of plugin: any Plugin.Type) {
        var key = plugin.key
        if case .list(let otherKey) = plugin.layout.kind, root[otherKey] != nil { key = otherKey }
        let sections = read(files, below: key)
        let own = root[key]?.value ?? YAMLNode(content: .empty, place: root.place)
        var joined: YAMLNode
        if plugin.layout == .named {
            switch own.content {
            case .map, .empty: break
            // A key that holds no names has a fault of its own, which must not be covered up.
            case .scalar, .list, .broken: return
            }
            for section in sections {
                guard let written = own[section.key] else { continue }
                fault(
                    at: section.place, "\(key).\(section.key)",
                    "this name is taken, since it is both made on the page and written at \(written.place.shortText)",
                    "Remove one of them, or choose another name")
            }
            joined = own.making(entries: own.entries + sections.filter { own[$0.key] == nil })
        } else {
            joined = own.making(own.items + sections.map(\.value))
        }
        joined.isSecret = own.isSecret
        let entry = YAMLNode.Entry(key: key, place: root[key]?.place ?? root.place, value: joined)
        root = root.making(entries: root.entries.map { $0.key == key ? entry : $0 } + (root[key] == nil ? [entry] : []))
    }

    private mutating func read(_ files: [(name: String, path: String, content: [UInt8])], below key: String)
        -> [YAMLNode.Entry]
    {
        let loader = Loader(confinedAs: .configuration)
        var sections: [YAMLNode.Entry] = []
        for file in files {
            do {
                var node = try loader.load(file.content, file: file.path, key: key, depth: 2).unlisted
                node.isConfined = true
                if case .map = node.content {
                    sections.append(YAMLNode.Entry(key: file.name, place: node.place, value: node))
                } else if !node.isBroken {
                    fault(at: node.place, key, "this must be one section", "Write each setting as key: value")
                }
            } catch { faults.append(error) }
        }
        faults += loader.faults + loader.quoteNotes
        return sections
    }

    private mutating func fault(at place: Place, _ key: String, _ problem: String, _ fix: String) {
        faults.append(ConfigFault(place: place, key: key, problem: problem, fix: fix))
    }
}
