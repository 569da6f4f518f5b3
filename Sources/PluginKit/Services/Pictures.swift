import FoundationEssentials
import HubCore

/// The pictures of cameras and images, and their snapshots, for the page and for notifications.
///
///     Pictures.shared(in: hub).take("camera.garage") { result in … }
public final class Pictures {
    public typealias Receiver = (Result<Picture, Failure>) -> Void

    /// The memory for the last pictures of all devices that send theirs unasked.
    private static let mostKeptBytes = 16 << 20
    private static let mostSnapshots = 100
    private static let mostUnsaved = 8

    private let hub: Context
    private let folder: String?
    private var kept: [EntityID: Picture] = [:]
    private var sources: [EntityID: (@escaping Receiver) -> Void] = [:]
    /// Those who wait for a snapshot that is still being taken, by its name.
    private var unsaved: [String: [Receiver]] = [:]

    public static func shared(in hub: Context) -> Pictures { hub.services.shared("pictures", Pictures.init) }

    private init(hub: Context) {
        self.hub = hub
        folder = hub.storage.path(ofFolder: "snapshots")
    }

    /// Keeps the picture that a device has sent.
    public func keep(_ picture: Picture, of entity: Entity) throws(Failure) {
        guard
            kept.reduce(picture.bytes.count, { $0 + ($1.key == entity.id ? 0 : $1.value.bytes.count) })
                <= Self.mostKeptBytes
        else {
            throw Failure("the last pictures of all cameras may take \(Self.mostKeptBytes >> 20) MiB")
        }
        if kept.updateValue(picture, forKey: entity.id) == nil {
            entity.onRemove { [self, id = entity.id] in kept[id] = nil }
        }
    }

    /// Has `fetch` get the entity's picture whenever one is wanted.
    public func serve(_ entity: Entity, fetch: @escaping (@escaping Receiver) -> Void) {
        if sources.updateValue(fetch, forKey: entity.id) == nil {
            entity.onRemove { [self, id = entity.id] in sources[id] = nil }
        }
    }

    /// The camera or the image in whose id a path ends. Nil for the path of a snapshot.
    public func entity(at path: String) -> Entity? { Self.entityID(in: path).flatMap { hub.entities[$0] } }

    /// The id in which a path ends, if it is that of a camera or an image.
    public static func entityID(in path: String) -> EntityID? {
        levels(of: path).last.flatMap { EntityID(String($0)) }.flatMap {
            ["camera", "image"].contains($0.domain.word) && !["jpg", "jpeg", "png", "gif", "webp"].contains($0.name)
                ? $0 : nil
        }
    }

    /// Gets a picture by the id of a camera or an image, or by the path of a snapshot.
    public func take(_ path: String, then receive: @escaping Receiver) {
        let name = Self.name(in: path)
        if let entity = entity(at: path) {
            if let fetch = sources[entity.id] { return fetch(receive) }
            guard let picture = kept[entity.id], entity.state != "unavailable" else {
                return receive(.failure(Failure("\(entity.id) has no picture now")))
            }
            return receive(.success(picture))
        }
        guard unsaved[name] == nil else { return unsaved[name, default: []].append(receive) }
        guard let folder, let io = hub.io else { return receive(.failure(Failure("only a live hub has snapshots"))) }
        io.run(
            { () throws(Failure) in
                guard let data = try? Data(contentsOf: URL(filePath: "\(folder)/\(name)")) else {
                    throw Failure("there is no camera, image or snapshot \(name)")
                }
                return try Picture(Array(data))
            }, then: receive)
    }

    /// Keeps the entity's picture in the folder `snapshots`, under a name made of `path`.
    public func snapshot(_ entity: Entity, as path: String) throws(Reply) {
        let name = Self.name(in: path)
        guard let first = name.first, first != "." else {
            throw .refused("malformed", "filename must end in a name, such as door.jpg.")
        }
        guard let folder, let io = hub.io, unsaved[name] == nil else { return }
        guard unsaved.count < Self.mostUnsaved else {
            throw .refused("busy", "\(Self.mostUnsaved) snapshots are being taken already.")
        }
        unsaved[name] = []
        var knownFailure: Failure?
        let finish: Receiver = { [self] result in
            if case .failure(let failure) = result {
                knownFailure = failure
                // The earlier picture must not pass for this one.
                try? FileManager.default.removeItem(atPath: "\(folder)/\(name)")
                entity.record("note", "The snapshot \(name) was not taken: \(failure).")
            }
            for receive in unsaved.removeValue(forKey: name) ?? [] { receive(result) }
        }
        take(entity.id.description) { result in
            guard case .success(let picture) = result else { return finish(result) }
            io.run({ () throws(Failure) in try Self.save(picture, as: name, in: folder) }, then: finish)
        }
        if let knownFailure { throw .refused("unavailable", "\(knownFailure).") }
    }

    private static func levels(of path: String) -> [Substring] { path.prefix { $0 != "?" }.split(separator: "/") }

    /// Home Assistant writes a file under one root and serves it under another, so those roots do not count.
    private static func name(in path: String) -> String {
        let roots = [".", "..", "config", "homeassistant", "www", "local", "media", "media-source:", "media_source"]
        let own = levels(of: path).drop { roots.contains(String($0)) }.joined(separator: "_")
        let plain = String(own.map { $0.isLetter || $0.isNumber || "._-".contains($0) ? $0 : "_" })
        return String(decoding: plain.utf8.suffix(200), as: UTF8.self)
    }

    /// Saves a snapshot, and removes the oldest ones, so that a rule that puts the time in each name cannot fill the disk.
    private static func save(_ picture: Picture, as name: String, in folder: String) throws(Failure) -> Picture {
        let files = FileManager.default
        do {
            try files.createDirectory(atPath: folder, withIntermediateDirectories: true)
            try Data(picture.bytes).write(to: URL(filePath: "\(folder)/\(name)"), options: .atomic)
            let all = try files.contentsOfDirectory(atPath: folder).map { name in
                (
                    path: "\(folder)/\(name)",
                    time: (try? files.attributesOfItem(atPath: "\(folder)/\(name)"))?[.modificationDate] as? Date
                )
            }
            for old in all.sorted(by: { $0.time ?? .distantFuture }).dropLast(mostSnapshots) {
                try? files.removeItem(atPath: old.path)
            }
        } catch { throw Failure("\(folder) cannot be written") }
        return picture
    }
}
