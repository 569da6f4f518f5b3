/// What the trial of a configuration has found.
struct Verdict: Codable {
    /// A hash of the configuration, if it has passed.
    var hash: UInt64?
    /// Why it has not passed.
    var refusal: String?
    /// Whether the cause lies in the files, and not in the machine.
    var isMalformed = true
    var faults: [Finding] = []
    /// The notes on the edited files.
    var notes: [Finding] = []

    var reply: Reply {
        var reply = refusal.map { Reply.refused(isMalformed ? "malformed" : "failed", $0) } ?? .ok
        reply.details = ["faults": .array(faults.map(\.json)), "notes": .array(notes.map(\.json))]
        return reply
    }
}

/// A fault or a note, for an editor to show in its place.
struct Finding: Codable {
    private let text: String
    /// The edited file that it is about, and the line in that.
    private var key: String?
    private var name: String?
    private var line: Int?

    var isInEditedFile: Bool { key != nil }

    var json: JSON {
        ["text": .string(text), "key": JSON(key), "name": JSON(name), "line": line.map { JSON($0) } ?? .null]
    }

    init(_ fault: ConfigFault, key: String, name: String) {
        // The first level of the path is the plugin's key, which an editor does not show.
        let path = key.isEmpty ? fault.key[...] : fault.key.drop { $0 != "." }.dropFirst()
        text =
            "\(path.isEmpty ? "" : "\(path): ")\(fault.problem.replacing("note: ", with: "")). \(fault.fix).".printable
        self.key = key
        self.name = name
        line = fault.place.line
    }

    init(_ fault: ConfigFault, among edits: [Edit]) {
        if let edit = edits.first(where: { fault.place.file.hasSuffix(MadeFiles.folder(in: "") + "/\($0.path)") }) {
            self.init(fault, key: edit.key, name: edit.name)
        } else {
            self.init(elsewhere: fault)
        }
    }

    private init(elsewhere fault: ConfigFault) {
        text = "\(fault.place.shortText): \(fault.key): \(fault.problem). \(fault.fix).".printable
    }
}
