import FoundationEssentials
import HubCore
import Sealing
import Signals

/// Reads and writes the messages of one phone's OwnTracks app.
struct OwnTracks {
    /// This speed, in km/h, is faster than anyone walks or a position drifts.
    private static let drivingSpeed = 25.0

    /// The app's words for activities. iOS may name several at once, and then the one least likely to open a door
    /// counts.
    private static var activities: [(word: JSON, kind: PhoneReport.Activity)] {
        [("walking", .onFoot), ("running", .onFoot), ("cycling", .cycling), ("automotive", .driving)]
    }

    private let box: SecretBox?

    init(key: String?) { box = key.map { SecretBox(key: $0.utf8) } }

    func read(_ payload: [UInt8]) throws(Failure) -> JSON { try decrypted(JSON(parsing: payload)) }

    /// Returns nil for a message that says nothing about where the phone is.
    func report(from message: JSON, isRetained: Bool) throws(Failure) -> PhoneReport? {
        let (content, time): (PhoneReport.Content?, Double?)
        switch message["_type"].string {
        case "location": (content, time) = (try position(message), message["tst"].number)
        // On iOS the `tst` of a transition is that of the last fix, which may be long past.
        case "transition":
            (content, time) = (try transition(message), message["created_at"].number ?? message["tst"].number)
        case "beacon":
            // In a beacon message `acc` is the distance. `tst` is the time of the last fix, but the message has no
            // better one.
            guard let label = message["desc"].string, let metres = message["acc"].number, metres >= 0 else {
                return nil
            }
            (content, time) = (.range(beacon: Self.regionName(label), metres: metres), message["tst"].number)
        case nil: throw Failure("it has no _type, so it is not from OwnTracks")
        default: return nil
        }
        guard let time else { throw Failure("it has no time") }
        var report = content.map { PhoneReport($0, time: Date(timeIntervalSince1970: time), isRetained: isRetained) }
        report?.isPing = message["t"] == "p"
        report?.speed = message["vel"].number.flatMap { $0 >= 0 ? $0 : nil }
        report?.activity = Self.activities.first { message["motionactivities"].array?.contains($0.word) == true }?.kind
        report?.sentAt = message["created_at"].number.map(Date.init(timeIntervalSince1970:))
        if case .position(let latitude, let longitude, let accuracy, _)? = try? position(message),
            let taken = message["tst"].number,
            message["_type"] != "beacon"
        {
            report?.fix = .init(
                latitude: latitude, longitude: longitude, accuracy: accuracy, time: Date(timeIntervalSince1970: taken))
        }
        return report
    }

    static var locationRequest: JSON { ["_type": "cmd", "action": "reportLocation"] }

    /// Encrypts a command if the phone has a key. A reply over HTTP is a list, which is encrypted whole.
    func text(of command: JSON, nonce: [UInt8]) -> String {
        guard let sealed = box?.seal(Array(command.text.utf8), nonce: nonce) else { return command.text }
        return JSON.object(["_type": "encrypted", "data": .string(Data(sealed).base64EncodedString())]).text
    }

    private func decrypted(_ message: JSON) throws(Failure) -> JSON {
        let type = message["_type"].string
        guard type == "encrypted" else {
            // The apps never encrypt their last will.
            guard box == nil || type == "lwt" else {
                throw Failure("it is not encrypted, though this person has a key")
            }
            return message
        }
        guard let box else { throw Failure("it is encrypted, but this person has no key in the configuration") }
        let sealed = message["data"].string.flatMap { Data(base64Encoded: $0, options: .ignoreUnknownCharacters) }
        guard let plain = sealed.flatMap({ box.open(Array($0)) }) else {
            throw Failure("this person's key does not open it")
        }
        return try JSON(parsing: plain)
    }

    private func position(_ message: JSON) throws(Failure) -> PhoneReport.Content? {
        guard let latitude = message["lat"].number, let longitude = message["lon"].number, abs(latitude) <= 90,
            abs(longitude) <= 180, let accuracy = message["acc"] == .null ? 0 : message["acc"].number
        else { throw Failure("it has no valid position") }
        // iOS marks an invalid fix with a negative accuracy.
        guard accuracy >= 0, latitude != 0 || longitude != 0 else { return nil }
        let isDriving =
            (message["vel"].number ?? 0) >= Self.drivingSpeed
            || message["motionactivities"].array?.contains("automotive") == true
        return .position(latitude: latitude, longitude: longitude, accuracy: accuracy, isDriving: isDriving)
    }

    private func transition(_ message: JSON) throws(Failure) -> PhoneReport.Content? {
        guard let label = message["desc"].string, ["enter", "leave"].contains(message["event"]) else {
            throw Failure("it names no region that was entered or left")
        }
        let name = Self.regionName(label)
        let entered = message["event"] == "enter"
        switch message["t"].string {
        case "b": return .beacon(name: name, entered: entered)
        // Android works this transition out from one fix, and says `enter` as soon as the fix might be inside.
        case "l" where message["lat"] != .null: return try position(message)
        case "c", "l", nil: return .circle(name: name, entered: entered, accuracy: message["acc"].number)
        default: return nil
        }
    }

    static func regionName(_ label: String) -> String {
        // A leading dash, and anything after a colon or bar, are instructions to the app.
        label.drop { $0 == "-" }.prefix { $0 != ":" && $0 != "|" }.trimmed.lowercased().replacing(
            " ", with: "_")
    }
}
