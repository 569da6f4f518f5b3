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

    let kind: String
    var message: String
    let title: String?
    let entity: String?
    var time = Date.distantPast
    /// The `data` that an automation gave, as JSON.
    var data: String?
    var buttons: [Button]?

    /// Whether the notice is about a door. Such a notice goes ahead of routine ones and outlasts them.
    var isAlert: Bool { ["left_open", "stuck", "problem", "lockout", "arrival"].contains(kind) }
    var extras: JSON { data.flatMap { try? JSON(parsing: Array($0.utf8)) } ?? .null }
    /// The notice's link. `url` and `clickAction` are the names that Home Assistant's phone apps have for it.
    var link: String? { ["link", "url", "clickAction"].compactMap { extras[$0].string }.first }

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
