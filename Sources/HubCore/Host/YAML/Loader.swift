import FoundationEssentials
import Glibc

/// Builds the tree. It throws where reading cannot go on, and collects the other faults.
package final class Loader {
    package enum Dialect {
        case configuration
        /// A blueprint, which may hold `!input`.
        case pattern
        /// This dialect is as forgiving as Home Assistant, and a file that cannot be read spoils only its own part.
        case homeAssistant
    }

    private(set) var faults: [ConfigFault] = []
    private(set) var quoteNotes: [ConfigFault] = []
    private let secretsPath: String
    private let dialect: Dialect
    private let files: ConfigFiles
    private(set) var secrets: YAMLNode?
    private var openFiles: [String] = []
    private var anchors: [String: YAMLNode] = [:]
    private var values = 0
    private var deepest = 0
    private var includedBytes = 0
    private var hints = HintAllowance()

    /// Whether the text comes from the page, and so may reach no secret and no other file.
    private var isConfined = false

    init(secretsPath: String, dialect: Dialect, files: ConfigFiles) {
        self.secretsPath = secretsPath
        self.files = files
        self.dialect = dialect
    }

    convenience init(confinedAs dialect: Dialect) {
        self.init(secretsPath: "", dialect: dialect, files: ConfigFiles())
        isConfined = true
    }

    func load(_ content: [UInt8], file: String, key: String, depth: Int) throws(ConfigFault) -> YAMLNode {
        let events = YAMLEvents(file: file, content: content)
        try events.checkDirectives()
        let outerAnchors = exchange(&anchors, with: [:])
        openFiles.append(identity(of: file))
        defer {
            openFiles.removeLast()
            anchors = outerAnchors
        }
        var root = YAMLNode(content: .empty, place: Place(file: file, line: 1))
        while case .documentStart = try events.next().kind {
            let document = try node(from: try events.next(), events, key: key, depth: depth)
            if case .empty = document.content { continue }
            guard case .empty = root.content else {
                return broken(document.place, key, "a second YAML document starts here", "Remove the --- before it")
            }
            root = document
        }
        return root
    }

    private func node(from event: YAMLEvents.Event, _ events: YAMLEvents, key: String, depth: Int)
        throws(ConfigFault) -> YAMLNode
    {
        let place = event.place
        let valuesBefore = values
        let deepestBefore = exchange(&deepest, with: 0)
        try reach(depth, at: place, key: key)
        values += 1 + (event.tag?.utf8.count ?? 0) / 100
        var node = try untagged(event, events, key: key, depth: depth)
        switch (event.tag, node.content) {
        case (nil, _), ("tag:yaml.org,2002:str", .scalar): break
        case (let tag?, _) where isConfined && tag != "!input":
            node = broken(place, key, "the page cannot use \(tag.abridged(to: 40))", "Write the value itself")
        case ("!secret", .scalar(let name)): node = try secret(name, at: place, key: key, depth: depth)
        case ("!include", .scalar(let path)): node = try include(place.resolve(path), at: place, key: key, depth: depth)
        case (let tag?, .scalar(let path)) where Self.folderTags.contains(tag):
            node = try include(folder: place.resolve(path), as: tag, at: place, key: key, depth: depth)
        case ("!input", .scalar(let name)) where dialect == .pattern: node.reference = .input(name)
        case ("!input", _): node = broken(place, key, "!input works only in a blueprint", "Write the value itself")
        default: node = broken(place, key, "unknown tag", "Write !secret NAME or !include FILE, or put it in quotes")
        }
        let mostValues = isConfined ? Limit.madeValues : Limit.configValues
        guard values <= mostValues else {
            throw ConfigFault(
                place: place, key: key, problem: "over \(mostValues) values, counting aliases and includes",
                fix: "Make the configuration smaller")
        }
        try reach(depth + node.height, at: place, key: key)
        (node.size, node.height) = (values - valuesBefore, deepest - depth)
        deepest = max(deepest, deepestBefore)
        if let anchor = event.anchor { anchors[anchor] = node }
        return node
    }

    private func reach(_ depth: Int, at place: Place, key: String) throws(ConfigFault) {
        deepest = max(deepest, depth)
        guard depth > Limit.nesting else { return }
        throw ConfigFault(place: place, key: key, problem: "nested over \(Limit.nesting) deep", fix: "Flatten it")
    }

    private func untagged(_ event: YAMLEvents.Event, _ events: YAMLEvents, key: String, depth: Int)
        throws(ConfigFault) -> YAMLNode
    {
        let place = event.place
        switch event.kind {
        case .scalar(let text, let isPlain):
            take(text, isPlain: isPlain, at: place, key: key)
            let isEmpty = isPlain && (text.isEmpty || text == "~" || text == "null")
            return YAMLNode(content: isEmpty ? .empty : .scalar(text), place: place, isQuoted: !isPlain)
        case .alias(let name):
            values += anchors[name]?.size ?? 0
            return anchors[name]
                ?? broken(place, key, "this alias has no anchor", "Define it above, or put it in quotes")
        case .listStart:
            var items: [YAMLNode] = []
            while let item = try events.nextInCollection() {
                items.append(try node(from: item, events, key: key, depth: depth + 1))
            }
            return YAMLNode(content: .list(items), place: place)
        case .mapStart:
            let entries = try entries(events, key: key, depth: depth + 1)
            return YAMLNode(content: .empty, place: place).making(entries: entries)
        case .collectionEnd, .documentStart, .fileEnd: return YAMLNode(content: .empty, place: place)
        }
    }

    /// Counts a key or a value by its length, and looks at its quotes.
    private func take(_ text: String, isPlain: Bool, at place: Place, key: String) {
        values += text.utf8.count / 100
        if isPlain, CurlyQuotes.surround(text) { quoteNotes.append(CurlyQuotes.note(at: place, key: key)) }
    }

    private func entries(_ events: YAMLEvents, key parent: String, depth: Int) throws(ConfigFault) -> [YAMLNode.Entry] {
        var entries = [YAMLNode.Entry]()
        var merged = [YAMLNode.Entry]()
        var lines: [String: Int] = [:]
        while let event = try events.nextInCollection() {
            guard case .scalar(let name, let isPlain) = event.kind else {
                throw ConfigFault(
                    place: event.place, key: parent, problem: "this key is no word", fix: "Write key: value")
            }
            take(name, isPlain: isPlain, at: event.place, key: parent)
            let key = keyPath(name, below: parent)
            let value = try node(from: try events.next(), events, key: key, depth: depth)
            if name == "<<", let more = Self.entries(toMerge: value) {
                merged += more
            } else if lines[name] != nil, dialect != .configuration {
                entries.removeAll { $0.key == name }
                values += entries.count / 16
                entries.append(YAMLNode.Entry(key: name, place: event.place, value: value))
            } else if let first = lines[name] {
                _ = broken(event.place, key, "given twice, first on line \(first)", "Keep one, or join the two")
            } else {
                lines[name] = event.place.line
                entries.append(YAMLNode.Entry(key: name, place: event.place, value: value))
            }
        }
        return entries + merged.filter { lines.updateValue($0.place.line, forKey: $0.key) == nil }
    }

    /// `<<` takes a map or a list of maps, of which the first wins.
    private static func entries(toMerge node: YAMLNode) -> [YAMLNode.Entry]? {
        switch node.content {
        case .map(let entries):
            guard node.isSecret else { return entries }
            return entries.map { entry in
                var value = entry.value
                value.isSecret = true
                return YAMLNode.Entry(key: entry.key, place: entry.place, value: value)
            }
        case .list(let items):
            let parts = items.compactMap { item in
                var item = item
                item.isSecret = item.isSecret || node.isSecret
                return entries(toMerge: item)
            }
            return parts.count == items.count ? Array(parts.joined()) : nil
        default: return nil
        }
    }

    private func include(_ path: String, at place: Place, key: String, depth: Int) throws(ConfigFault) -> YAMLNode {
        let content: [UInt8]
        do { content = try files.read(path) } catch {
            if error == fileTooLarge { try count(bytes: Limit.configFileBytes, at: place, key: key) }
            return broken(
                place, key, "cannot read \(path.abridged(to: 300)): \(error)", Self.advice(onUnreadable: path))
        }
        try count(bytes: content.count, at: place, key: key)
        guard !openFiles.contains(identity(of: path)) else {
            return broken(place, key, "\(path) includes itself", "Break the circle")
        }
        do { return try load(content, file: path, key: path == secretsPath ? "" : key, depth: depth + 1) } catch {
            guard dialect == .homeAssistant, values <= Limit.configValues, includedBytes <= Limit.includedBytes else {
                throw error
            }
            return broken(place, key, "\(error.location): \(error.problem)", error.fix)
        }
    }

    private static func advice(onUnreadable path: String) -> String {
        isForbidden(path) ? ServiceUnit.advice(onForbidden: path.abridged(to: 300)) : "Create it, or correct the path"
    }

    private static let folderTags = ["list", "named", "merge_list", "merge_named"].map { "!include_dir_\($0)" }

    /// Includes the folder's `.yaml` files at any depth, sorted by path, except hidden ones and `secrets.yaml`.
    private func include(folder: String, as tag: String, at place: Place, key: String, depth: Int) throws(ConfigFault)
        -> YAMLNode
    {
        let found = files.list(folder)
        guard found != nil || dialect == .homeAssistant else {
            return broken(
                place, key, "cannot read the folder \(folder.abridged(to: 300))", Self.advice(onUnreadable: folder))
        }
        try count(bytes: 100 * (found?.count ?? 0), at: place, key: key)
        var items = [YAMLNode]()
        var entries = [YAMLNode.Entry]()
        for path in found ?? [] {
            let levels = path.topicLevels
            guard let name = levels.last, name.hasSuffix(".yaml"), name != "secrets.yaml",
                !levels.contains(where: { $0.hasPrefix(".") })
            else { continue }
            let file = try include("\(folder)/\(path)", at: place, key: key, depth: depth + 1)
            switch (tag.dropFirst("!include_dir_".count), file.content) {
            case ("named", _):
                entries.append(YAMLNode.Entry(key: String(name.dropLast(5)), place: file.place, value: file))
            case (_, .empty), (_, .broken): break
            case ("list", _): items.append(file)
            case ("merge_list", .list(let more)): items += more
            case ("merge_named", .map(let more)): entries += more
            default:
                _ = broken(
                    file.place, key, "\(tag) needs \(tag.hasSuffix("list") ? "a list" : "names") in each file",
                    "Correct this file, or move it")
            }
        }
        var places: [String: Place] = [:]
        for entry in entries where dialect == .configuration {
            guard let first = places.updateValue(entry.place, forKey: entry.key) else { continue }
            _ = broken(entry.place, keyPath(entry.key, below: key), "given twice, first in \(first.file)", "Keep one")
        }
        let here = YAMLNode(content: .empty, place: place)
        return tag.hasSuffix("list") ? here.making(items) : here.making(members: entries.map { ($0.key, $0.value) })
    }

    private func count(bytes: Int, at place: Place, key: String) throws(ConfigFault) {
        includedBytes += bytes
        guard includedBytes > Limit.includedBytes else { return }
        throw ConfigFault(
            place: place, key: key, problem: "the included files are over \(Limit.includedBytes >> 20) MiB in all",
            fix: "Include fewer, or include a file once and repeat it with an anchor")
    }

    private func identity(of path: String) -> String { URL(filePath: path).resolvingSymlinksInPath().path }

    private func secret(_ name: String, at place: Place, key: String, depth: Int) throws(ConfigFault) -> YAMLNode {
        let all = if let secrets { secrets } else { try include(secretsPath, at: place, key: key, depth: depth) }
        secrets = all
        if dialect == .homeAssistant, let near = try nearSecret(name, at: place, key: key, depth: depth) { return near }
        if dialect == .homeAssistant, all[name] == nil {
            return YAMLNode(content: .empty, place: place, isSecret: true, reference: .secret(name))
        }
        if all.isBroken { return all }
        guard let entry = all[name] else {
            let nearest = hints.take(all.entries.map(\.key)).flatMap { name.nearest(of: $0) }
            let hint = nearest.map { "Did you mean \"\($0)\"? If not, add" } ?? "Add"
            return broken(place, key, "\(secretsPath) has no \"\(name.abridged(to: 100))\"", "\(hint) it there")
        }
        values += entry.value.size
        let value = entry.value
        return YAMLNode(
            content: value.content, place: place, isSecret: true, reference: .secret(name), isQuoted: value.isQuoted,
            positions: value.positions)
    }

    /// Home Assistant also looks in each folder between a file and the top. Such a secret gets its folder's name before its own.
    private func nearSecret(_ name: String, at place: Place, key: String, depth: Int) throws(ConfigFault) -> YAMLNode? {
        let top = secretsPath.topicLevels.count - 1
        for folder in place.file.topicAncestors.dropLast().reversed() where folder.topicLevels.count > top {
            let path = "\(folder)/secrets.yaml"
            guard path != place.file, identity(of: path) != identity(of: secretsPath), access(path, R_OK) == 0,
                var value = try include(path, at: place, key: "", depth: depth)[name]?.value
            else { continue }
            let own = "\(folder.topicLevels.dropFirst(top).joined(separator: "_"))_\(name)"
            secrets = value.making(members: (secrets?.entries ?? []).map { ($0.key, $0.value) } + [(own, value)])
            value.reference = .secret(own)
            value.isSecret = true
            return value
        }
        return nil
    }

    private func broken(_ place: Place, _ key: String, _ problem: String, _ fix: String) -> YAMLNode {
        faults.append(ConfigFault(place: place, key: key, problem: problem, fix: fix))
        return YAMLNode(content: .broken, place: place)
    }
}

extension YAMLEvents {
    fileprivate func nextInCollection() throws(ConfigFault) -> Event? {
        let event = try next()
        return if case .collectionEnd = event.kind { nil } else { event }
    }
}
