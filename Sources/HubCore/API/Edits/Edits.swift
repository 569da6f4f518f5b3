import FoundationEssentials

/// Reads and changes the part of the configuration that the hub owns. ``Editable`` says which part that is.
///
///     let edit = Edit(key: "scene", name: "film", text: "{name: Film, entities: {light.hall: off}}", replaces: nil)
///     hub.edits.save([edit]) { reply in hub.log(reply.message ?? "Saved.") }
///
/// A reply has the `faults` and `notes` of `hubd check`, each with its `text` and, in an edited file, its `key`, `name`
/// and `line`. Only a live hub can be edited.
public struct Edits {
    unowned let runtime: Hub

    private var folder: String { MadeFiles.folder(in: runtime.settings.dataFolder) }

    /// The folder of the configuration's main file.
    public var configurationFolder: String { runtime.root.folder }

    /// What can be edited.
    public var kinds: [Editable] { runtime.extensions() }

    /// The sections of the editable plugins that a reload replaces in place, whoever has written them.
    public var sources: [Source] { runtime.sections?.sources(of: kinds.filter { !$0.isPrivate }) ?? [] }

    /// The names of the hub's own files under a key.
    public func names(under key: String) -> [String] { MadeFiles.names(in: "\(folder)/\(key)") }

    /// The content of one of the hub's own files.
    public func text(of name: String, under key: String) -> String? {
        guard [key, name].allSatisfy({ (try? Format.name.parse($0)) != nil }) else { return nil }
        return (try? readFile("\(folder)/\(key)/\(name).yaml")).map { String(decoding: $0, as: UTF8.self) }
    }

    /// Whether any value of the running configuration passes the test. With `keys`, only the values of those count.
    public func hasValue(under keys: [String]? = nil, where test: (String) -> Bool) -> Bool {
        runtime.sections?.nodes.contains { $0.holds(under: keys, where: test) } == true
    }

    /// Checks the configuration as it would be after the edits, in a process of its own.
    public func check(_ edits: [Edit], then finish: @escaping (Reply) -> Void) {
        withEditor(finish) { try $0.check(edits, then: finish) }
    }

    /// Checks the edits, writes them in their order, and applies them. If the hub must start afresh for that, the
    /// reply says `waiting`. A file that is no longer what an edit `replaces` gives the refusal `conflict`.
    public func save(_ edits: [Edit], then finish: @escaping (Reply) -> Void) {
        withEditor(finish) { try $0.save(edits, then: finish) }
    }

    /// Plays a draft in virtual time, in a process of its own. ``Rehearsal`` says with what.
    public func rehearse(
        _ draft: String, under key: String, given input: JSON, during span: Range<Date>,
        then finish: @escaping (Reply) -> Void
    ) {
        withEditor(finish) { try $0.rehearse(draft, under: key, given: input, during: span, then: finish) }
    }

    private func withEditor(_ finish: (Reply) -> Void, _ work: (Editor) throws -> Void) {
        do {
            guard let editor = runtime.editor else { throw Reply.refused("not_found", "This hub cannot be edited.") }
            try work(editor)
        } catch { finish(Reply(thrown: error)) }
    }
}

/// What a draft of a plugin's section is played against. List it among the plugin's `extensions`.
///
/// The rehearsal's hub has two sections only. One is the draft. The other is the understudy's, whose key `input` holds
/// what the caller has given, as JSON. At the end the hub asks the understudy the command `rehearsal`, for the reply.
public struct Rehearsal: Extension {
    let key: String
    let understudy: any Plugin.Type

    public init(of key: String, with understudy: any Plugin.Type) {
        self.key = key
        self.understudy = understudy
    }
}
