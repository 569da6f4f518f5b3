import FoundationEssentials
import Glibc

/// The last step of a restore: each file with `.unfinished` after its name takes the place of the old one.
///
/// That takes several renames, so the plan is on disk first. If they are cut short, the next start does the rest.
struct Replacement: Codable {
    private static let planName = "restore.plan"

    /// The files to replace. They are names and not paths, so that the plan moves with its folder, and cannot point a
    /// restore that root runs at any other file.
    private let names: [String]
    private let time: Date

    static func isUnderWay(in folder: String) -> Bool { access("\(folder)/\(planName)", F_OK) == 0 }

    /// All the files that a restore can replace.
    static func places(in folder: DataFolder, for setup: Setup) -> [String] {
        [folder.database, setup.settings.keyFile, MadeFiles.folder(in: folder.path)]
            + (setup.plugins.extensions() as [DataFile]).map { "\(folder.path)/\($0.name)" }
    }

    static func begin(with places: [String], in folder: DataFolder, for setup: Setup) throws {
        var owner = stat()
        fstat(folder.descriptor, &owner)
        let plan = "\(folder.path)/\(planName)"
        let names = places.map { URL(filePath: $0).lastPathComponent }
        try JSON.encode(Replacement(names: names, time: Date())).write(
            toFile: "\(plan).unfinished", atomically: true, encoding: .utf8)
        for draft in (places + [plan]).map({ "\($0).unfinished" }) {
            _ = chown(draft, owner.st_uid, owner.st_gid)
            syncToDisk(draft)
        }
        try put(inPlace: plan)
        try finish(in: folder, for: setup)
    }

    static func finish(in folder: DataFolder, for setup: Setup) throws {
        guard isUnderWay(in: folder.path) else { return }
        let path = "\(folder.path)/\(planName)"
        let plan: Replacement = try JSON.decode(Data(contentsOf: URL(filePath: path)))
        let oldMark = ".before-\(plan.time.rfc3339.filter { $0 != ":" })"
        for place in places(in: folder, for: setup)
        where plan.names.contains(URL(filePath: place).lastPathComponent) && access("\(place).unfinished", F_OK) == 0 {
            // The write-ahead log and the receipt are moved too. They belong to the old database, and would spoil the
            // new one.
            for suffix in DataFolder.databaseSuffixes { rename(place + suffix, place + oldMark + suffix) }
            try put(inPlace: place)
        }
        unlink(path)
        fsync(folder.descriptor)
    }

    private static func put(inPlace place: String) throws(Failure) {
        guard rename("\(place).unfinished", place) == 0 else {
            throw Failure("Cannot write \(place) for the restore: \(OS.lastError). Put that right, and restore again.")
        }
        syncToDisk(URL(filePath: place).deletingLastPathComponent().path)
    }
}
