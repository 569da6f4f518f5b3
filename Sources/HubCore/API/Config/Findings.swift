/// What the sections of one configuration find out together.
final class Findings {
    private(set) var root: YAMLNode
    let isFragment: Bool
    /// The settings that were asked for, by path. Nil unless the reference is being made.
    var settings: [String: Setting]?
    var faults: [ConfigFault]
    var notes: [ConfigFault] = []
    let looseNotes: [ConfigFault]
    private(set) var sideFiles: SideFiles
    /// The files that plugins read by themselves. A reload starts the hub afresh if one has changed.
    var namedFiles: Set<String> = []
    var patternValues = 0
    /// Whether the effective settings may be asked for, as they are of no live hub.
    var showsValues = true
    var hints = HintAllowance()
    var claims: [String: (owner: String, sharedAs: String?)] = [:]
    var entityReferences: [(id: String, section: Config, key: String)] = []
    var holders: [EntityID: (members: [EntityID], section: Config, key: String)] = [:]

    init(_ document: Document) {
        (root, sideFiles) = (document.root, document.sideFiles)
        isFragment = document.isFragment
        settings = document.isProbe ? [:] : nil
        faults = document.faults
        looseNotes = document.looseNotes
    }

    /// Leaves out the work that only `hubd check` needs.
    func makeLive() {
        hints.waive()
        showsValues = false
    }

    /// A section that a reload has put in place outlives its file, and must not keep all of that in memory.
    func letGoOfFiles() {
        root = YAMLNode(content: .empty, place: root.place)
        sideFiles = SideFiles(beside: root.place)
    }
}
