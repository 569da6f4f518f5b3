import FoundationEssentials
import HTTPClient
import HubCore

/// Which buttons one notifier's notices get.
struct Questions {
    private static let timeToOpen = Duration.seconds(180)
    private static let timeToAnswer = Duration.seconds(600)
    private static let longestTimeToAnswer = 86400.0

    private let notifier: String
    private let person: String?
    private let mostButtons: Int
    private let buttons: Buttons?
    private let hub: Context

    /// `reply` gets a sentence if a tap has come to nothing.
    init(_ config: Config, person: String?, mostButtons: Int, hub: Context, reply: @escaping (String) -> Void) {
        notifier = config.name
        self.person = person
        self.mostButtons = mostButtons
        self.hub = hub
        buttons = config.value("buttons", .flag, default: true) ? hub.services.shared("buttons", Buttons.init) : nil
        buttons?.replies[notifier] = reply
    }

    var areAllowed: Bool { buttons != nil }

    /// Returns the buttons for a notice about an event of the journal.
    func buttons(about event: JSON, type: String) -> [Notice.Button] {
        if type == "arrival", let door = event["door"].string {
            return [doorButton("Open", "open_cover", "cover.\(door)", door: door, for: Self.timeToOpen)].compactMap(
                \.self)
        }
        guard type == "left_open" || event["reminder"] != .null,
            let door = event["entity"].string.flatMap(EntityID.init)?.name
        else { return [] }
        let close =
            event["can_close"] == true
            ? doorButton("Close", "close_cover", "cover.\(door)", door: door, for: Self.timeToAnswer) : nil
        return [close, doorButton("Hold", "turn_on", "switch.\(door)_hold", door: door, for: Self.timeToAnswer)]
            .compactMap(\.self)
    }

    /// Returns the buttons that an automation's `data` asks for, in the form that Home Assistant's phone apps take.
    func buttons(in data: JSON) throws(Reply) -> [Notice.Button] {
        guard data["actions"] != .null else { return [] }
        guard let actions = data["actions"].array, actions.allSatisfy({ $0["action"].scalarText != nil }) else {
            throw .refused("malformed", "actions must be a list, each with an action and a title.")
        }
        let seconds = data["timeout"].number.map { min(max($0, 1), Self.longestTimeToAnswer) }
        let made = actions.prefix(mostButtons).compactMap { action -> Notice.Button? in
            let name = action["action"].scalarText ?? ""
            let title = ([action["title"].scalarText, name].compactMap(\.self).first { !$0.trimmed.isEmpty } ?? "OK")
                .abridged(to: 60)
            if name == "URI" {
                guard let link = action["uri"].string, HTTPRequest.isAddress(link) else { return nil }
                return Notice.Button(title: title, action: name, url: link, isLink: true)
            }
            let members = ["action": .string(name), "action_data": data["action_data"], "tag": data["tag"]]
            return button(
                title, name, .answer(data: JSON.object(members.filter { $0.value != .null }).text),
                for: seconds.map { .seconds($0) } ?? Self.timeToAnswer)
        }
        if made.count < actions.count {
            let cause =
                buttons?.address != nil
                ? "it takes \(mostButtons) at most, and a uri must be a whole address"
                : "they need the key web, and buttons: true"
            hub.complain("notify.\(notifier) sent \(made.count) of \(actions.count) buttons: \(cause).")
        }
        return made
    }

    private func doorButton(_ title: String, _ action: String, _ entity: String, door: String, for lifetime: Duration)
        -> Notice.Button?
    {
        button(title, title.uppercased(), .command(action, entity: entity, door: door), for: lifetime)
    }

    private func button(_ title: String, _ action: String, _ deed: Buttons.Deed, for lifetime: Duration) -> Notice
        .Button?
    {
        buttons?.make(title, deed, for: lifetime, notifier: notifier, person: person).map {
            Notice.Button(title: title, action: action, url: $0, ends: hub.now.date + lifetime.seconds)
        }
    }
}
