import FoundationEssentials
import Glibc

/// The files of the configuration that the hub owns: `made/KEY/NAME.yaml` in the data folder.
struct MadeFiles {
    let folder: String
    /// The content of each file, by its path below `folder`.
    var contents: [String: [UInt8]] = [:]

    static func folder(in dataFolder: String) -> String { "\(dataFolder)/made" }

    /// The names of a folder's YAML files, without their ending. An editor's hidden files are left out.
    static func names(in folder: String) -> [String] {
        let files = (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []
        return files.filter { $0.hasSuffix(".yaml") && !$0.hasPrefix(".") }.map { String($0.dropLast(5)) }.sorted()
    }

    /// Whether this user is kept out of the folder, and so cannot know what is in it.
    var isClosed: Bool { isForbidden(folder) }

    init(in dataFolder: String, contents: [String: [UInt8]]) {
        folder = Self.folder(in: dataFolder)
        self.contents = contents
    }

    init(reading dataFolder: String) throws(Failure) {
        folder = Self.folder(in: dataFolder)
        // A restore that was cut short is finished only once the configuration has been read.
        let isRestoring = Replacement.isUnderWay(in: dataFolder) && access("\(folder).unfinished", F_OK) == 0
        let source = isRestoring ? "\(folder).unfinished" : folder
        guard access(source, R_OK) == 0 else { return }
        for key in (try? FileManager.default.contentsOfDirectory(atPath: source)) ?? [] {
            for path in Self.names(in: "\(source)/\(key)").map({ "\(key)/\($0).yaml" }) {
                // The copy leaves behind the room that was set aside for the largest file.
                do { contents[path] = try readFile("\(source)/\(path)").map(\.self) } catch {
                    throw Failure("Cannot read \(source)/\(path): \(error).")
                }
            }
        }
    }

    /// The files under a key, in the order of their names.
    func files(under key: String) -> [(name: String, path: String, content: [UInt8])] {
        contents.filter { $0.key.begins(with: "\(key)/") }.sorted(by: \.key).map { path, content in
            (String(path.dropFirst(key.count + 1).dropLast(5)), "\(folder)/\(path)", content)
        }
    }

    mutating func apply(_ edits: [Edit]) {
        for edit in edits { contents[edit.path] = edit.text.map { Array($0.utf8) } }
    }

    /// Writes or removes one file below `folder`, so that a power cut leaves either the old or the new one.
    static func write(_ content: [UInt8]?, as path: String, below folder: String) throws(Failure) {
        let file = "\(folder)/\(path)"
        let parent = URL(filePath: file).deletingLastPathComponent().path
        for level in [folder, parent] { makeFolder(level) }
        if let content {
            let draft = "\(parent)/.unfinished"
            let descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0o600)
            defer { close(descriptor) }
            guard descriptor >= 0, Glibc.write(descriptor, content, content.count) == content.count,
                fsync(descriptor) == 0, rename(draft, file) == 0
            else {
                let failure = Failure("Cannot write \(file): \(OS.lastError). Check the free space.")
                unlink(draft)
                throw failure
            }
            handOver(file, to: parent)
        } else if unlink(file) != 0, errno != ENOENT {
            throw Failure("Cannot remove \(file): \(OS.lastError).")
        }
        syncToDisk(parent)
    }

    static func makeFolder(_ path: String) {
        guard mkdir(path, 0o700) == 0 else { return }
        let parent = URL(filePath: path).deletingLastPathComponent().path
        handOver(path, to: parent)
        syncToDisk(parent)
    }

    /// A restore runs as root, and the hub must be able to read what it leaves.
    private static func handOver(_ path: String, to parent: String) {
        var owner = stat()
        if stat(parent, &owner) == 0 { _ = lchown(path, owner.st_uid, owner.st_gid) }
    }
}
