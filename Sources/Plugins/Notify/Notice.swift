import FoundationEssentials
import HubCore

/// One notification, as it waits on disk.
struct Notice: Codable, Equatable, Sendable {
    struct Button: Codable, Equatable {
        let title: String
        /// The button's name for programs.
        let action: String
        let url: String
        var ends: Date?
        /// Whether the button only opens a page.
        var isLink = false

        var json: JSON {
            [
                "action": .string(action), "title": .string(title), "url": .string(url),
                "method": isLink ? "GET" : "POST", "expires": JSON(ends?.rfc3339),
            ]
        }
    }

    /// The kind of a notice that takes back the one with its tag.
    static let withdrawal = "clear"

    let kind: String
    var message: String
    let title: String?
    let entity: String?
    var time = Date.distantPast
    /// The `data` that an automation gave, as JSON.
    var data: String?
    var buttons: [Button]?
    /// The camera, image or snapshot whose picture goes with the notice.
    var picture: String?

    /// Whether the notice is about a door. Such a notice goes ahead of routine ones and outlasts them.
    var isAlert: Bool { ["left_open", "stuck", "problem", "lockout", "arrival"].contains(kind) }
    var extras: JSON { data.flatMap { try? JSON(parsing: Array($0.utf8)) } ?? .null }
    /// The notice's link. `url` and `clickAction` are the names that Home Assistant's phone apps have for it.
    var link: String? { ["link", "url", "clickAction"].compactMap { extras[$0].string }.first }

    /// The address of a picture that the phone fetches by itself.
    var pictureAddress: String? { extras.picture.flatMap { $0.hasPrefix("http") ? $0 : nil } }

    /// ntfy replaces or withdraws the earlier notification that has this id.
    var sequenceID: String? { extras["tag"].scalarText.map { String($0.utf8.stableHash, radix: 36) } }

    /// The priority that an automation has asked for, from 1 to 5, also in the words of Home Assistant's phone apps.
    var priority: Int? {
        let push = extras["push"]
        guard push["sound"]["critical"].number != 1, extras["channel"].string?.hasPrefix("alarm_stream") != true else {
            return 5
        }
        let levels = [
            "min": 1, "low": 2, "passive": 2, "default": 3, "normal": 3, "active": 3, "high": 4, "time-sensitive": 4,
            "max": 5, "urgent": 5, "critical": 5,
        ]
        return [extras["priority"], extras["importance"], push["interruption-level"]].compactMap {
            $0.scalarText?.lowercased()
        }
        .compactMap { levels[$0] ?? Int($0).map { min(max($0, 1), 5) } }.max()
    }

    /// Cuts long texts short, since ntfy turns a message of over 4,096 bytes into an attachment.
    init(_ kind: String, _ message: String, title: String? = nil, entity: String? = nil) {
        func cut(_ text: String, to bytes: Int) -> String {
            var room = bytes
            return String(
                text.prefix {
                    room -= $0.utf8.count
                    return room >= 0
                })
        }
        (self.kind, self.message, self.title, self.entity) = (
            kind, cut(message, to: 4000), title.map { cut($0, to: 200) }, entity
        )
    }
}

extension JSON {
    /// The picture that a notification's data names, under any of the keys that Home Assistant's phone apps have.
    var picture: String? { [self["image"], self["attachment"]["url"], self["entity_id"]].compactMap(\.string).first }
}
