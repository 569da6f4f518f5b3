import FoundationEssentials
import Glibc

/// The last step of a restore: each file with `.unfinished` after its name takes the place of the old one.
///
/// That takes several renames, so the plan is on disk first. If they are cut short, the next start does the rest.
struct Replacement: Codable {
    private static let planName = "restore.plan"

    private let places: [String]
    private let oldMark: String

    init(of places: [String]) {
        self.places = places.map { URL(filePath: $0).path }
        oldMark = ".before-\(Date().rfc3339.filter { $0 != ":" })"
    }

    static func isUnderWay(in folder: String) -> Bool { access("\(folder)/\(planName)", F_OK) == 0 }

    static func finish(in folder: DataFolder) throws {
        guard isUnderWay(in: folder.path) else { return }
        let plan: Replacement = try JSON.decode(Data(contentsOf: URL(filePath: "\(folder.path)/\(planName)")))
        try plan.renameAll(in: folder)
    }

    func carryOut(in folder: DataFolder) throws {
        var owner = stat()
        fstat(folder.descriptor, &owner)
        let plan = "\(folder.path)/\(Self.planName)"
        try JSON.encode(self).write(toFile: "\(plan).unfinished", atomically: false, encoding: .utf8)
        for draft in (places + [plan]).map({ "\($0).unfinished" }) {
            _ = chown(draft, owner.st_uid, owner.st_gid)
            Self.sync(draft)
        }
        try Self.put(inPlace: plan)
        try renameAll(in: folder)
    }

    private func renameAll(in folder: DataFolder) throws(Failure) {
        for place in places where access("\(place).unfinished", F_OK) == 0 {
            // The write-ahead log and the receipt are moved too. They belong to the old database, and would spoil the
            // new one.
            for suffix in DataFolder.databaseSuffixes { rename(place + suffix, place + oldMark + suffix) }
            try Self.put(inPlace: place)
        }
        unlink("\(folder.path)/\(Self.planName)")
        fsync(folder.descriptor)
    }

    private static func put(inPlace place: String) throws(Failure) {
        guard rename("\(place).unfinished", place) == 0 else {
            throw Failure("Cannot write \(place) for the restore: \(OS.lastError). Put that right, and restore again.")
        }
        sync(URL(filePath: place).deletingLastPathComponent().path)
    }

    private static func sync(_ path: String) {
        let descriptor = open(path, O_RDONLY | O_CLOEXEC)
        fsync(descriptor)
        close(descriptor)
    }
}
