import FoundationEssentials
import Glibc
import HubCore

/// The files of an imported configuration. They are all written, or none is.
struct ImportedFiles {
    private static let ownFiles = ["automations": "automations", "script": "scripts", "scene": "scenes"]
    /// A section past this size gets a file of its own, and one of megabytes a folder, so that the hub reads them all.
    private static let mostInlineBytes = Limit.configFileBytes / 64

    /// Each file's text, with its path below the configuration's folder.
    private var files: [(path: String, text: String)] = []
    private var mainText = ""

    init(_ whole: YAMLNode, leavingOut pieces: [Piece], keeper: SecretKeeper, source: String) {
        let sections = whole.entries.map { entry in
            (
                entry.key,
                Optional(
                    moved(
                        entry.value, to: Self.ownFiles[entry.key] ?? entry.key, always: Self.ownFiles[entry.key] != nil)
                )
            )
        }
        mainText = whole.making(members: sections).written
        let rest = whole.making(
            pieces.filter { !$0.isRoutine }.compactMap { piece in
                piece.missing.map {
                    whole.making(members: [
                        ("what", whole.making(piece.label)), ("missing", whole.making($0)),
                        ("key", whole.making(piece.key)), ("settings", piece.node),
                    ])
                }
            })
        if !rest.items.isEmpty {
            files.append(("left-out.yaml", "# The hub does not read this file.\n" + rest.written))
        }
        for kind in ["blueprints", "custom_templates"] {
            for path in ((try? FileManager.default.subpathsOfDirectory(atPath: "\(source)/\(kind)")) ?? []).sorted()
            where [".yaml", ".yml", ".jinja"].contains(where: path.hasSuffix) {
                if let text = try? String(contentsOfFile: "\(source)/\(kind)/\(path)", encoding: .utf8) {
                    files.append(("\(kind)/\(path)", text))
                }
            }
        }
        files.append(
            ("secrets.yaml", "# Keep this file to yourself.\n" + keeper.file(for: whole.making([whole, rest])).written))
    }

    /// Returns what stands in the main file for a section: the section itself, or a reference to its files.
    private mutating func moved(_ section: YAMLNode, to name: String, always: Bool = false) -> YAMLNode {
        if name == "discovery", let entities = section.value("entities") {
            return section.setting([("entities", moved(entities, to: "entities"))])
        }
        let text = section.written
        var reference = section
        guard always || text.utf8.count > Self.mostInlineBytes else { return section }
        guard text.utf8.count > Limit.configFileBytes / 2 else {
            files.append(("\(name).yaml", text))
            reference.reference = .include("\(name).yaml")
            return reference
        }
        let parts =
            section.entries.isEmpty
            ? section.items.map { section.making([$0]) }
            : section.entries.map { section.making(members: [($0.key, $0.value)]) }
        var texts = [""]
        for part in parts.map(\.written) {
            if texts[texts.count - 1].utf8.count + part.utf8.count > Limit.configFileBytes / 2 { texts.append("") }
            texts[texts.count - 1] += part
        }
        files += texts.enumerated().map { ("\(name)/\(100 + $0).yaml", $1) }
        reference.reference = .includeFolder(name)
        return reference
    }

    /// Writes into a hidden folder, and then links each file into place, the main one last. So a later import can tell
    /// by those links what one that was killed has left.
    func write(in folder: String, main: String, isService: Bool) throws {
        let all = files + [(main, mainText)]
        let staging = "\(folder)/.import"
        Self.takeBack(staging, in: folder, main: main)
        if let present = all.last(where: { access("\(folder)/\($0.path)", F_OK) == 0 }) {
            throw Reply.refused(
                "exists",
                "\(folder)/\(present.path) is there already, so nothing was written. Choose another folder with --config."
            )
        }
        defer { Self.takeBack(staging, in: folder, main: main) }
        do {
            for (path, text) in all {
                for root in [folder, staging] {
                    try? FileManager.default.createDirectory(
                        at: URL(filePath: "\(root)/\(path)").deletingLastPathComponent(),
                        withIntermediateDirectories: true)
                }
                try OS.createFile(
                    "\(staging)/\(path)", text, mode: ["secrets.yaml", "left-out.yaml"].contains(path) ? 0o600 : 0o644)
            }
            if isService, let user = getpwnam("hubd")?.pointee {
                _ = chown("\(staging)/secrets.yaml", user.pw_uid, user.pw_gid)
            }
            for (path, _) in all where link("\(staging)/\(path)", "\(folder)/\(path)") != 0 {
                throw Failure("Cannot write \(folder)/\(path): \(OS.lastError).")
            }
        } catch {
            let advice =
                access(staging, W_OK) == 0 ? "Nothing was left behind." : "Use sudo, or choose a file with --config."
            throw Reply.refused("failed", "\(error) \(advice)".replacing(staging, with: folder))
        }
    }

    /// Removes the hidden folder and, unless the main file is in place, the files that were linked from it.
    private static func takeBack(_ staging: String, in folder: String, main: String) {
        func inode(_ path: String) -> ino_t? {
            var facts = stat()
            return lstat(path, &facts) == 0 ? facts.st_ino : nil
        }
        let staged =
            inode("\(folder)/\(main)") == nil
            ? (try? FileManager.default.subpathsOfDirectory(atPath: staging)) ?? [] : []
        for path in staged where inode("\(folder)/\(path)") == inode("\(staging)/\(path)") {
            unlink("\(folder)/\(path)")
        }
        try? FileManager.default.removeItem(atPath: staging)
    }
}
