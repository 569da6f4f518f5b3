import HubCore
import Services

/// Tells the household, through ntfy or a webhook.
public final class Notify: Plugin {
    public static let key = "notify"
    public static let help = Help(
        "Notifications, through ntfy or a webhook.",
        keys: [
            "ntfy": "The address of an ntfy topic. Give this or `webhook`.", "webhook": "An address that takes JSON.",
            "token": "Sent as a bearer token.", "events": "What to tell of. The first five if left out.",
            "person":
                "Whose it is. They get the questions about their own arrivals, and the journal names them for a tap.",
            "cameras": "For each door, the camera whose picture goes with its alerts, as in `main: camera.garage`.",
            "buttons": "Whether its notifications may carry buttons.",
        ])

    private static let usual = ["left_open", "stuck", "lockout", "guest", "arrival"]

    private static let domain = EntityID.Domain(word: key)
    private static var fields: [Field] {
        [
            Field.any("message", "a text").required, .any("title", "a text"),
            .any("data", "`priority`, `tag`, `link`, `image`, and `actions` for buttons"), .any("target"),
        ]
    }

    public static var extensions: [any Extension] {
        [
            Editable(key, noun: "notifier", isPrivate: true),
            DomainDescriptor(
                domain, "A notifier. `notify.NAME` is also an action by itself.",
                actions: [Action("send_message", "Sends a notification.", fields: fields)]),
        ]
    }

    private let outbox: Outbox

    public init(_ config: Config, hub: Context) {
        let destination = Destination(config)
        outbox = Outbox(name: config.name, hub: hub, post: destination.post)
        let kinds = Format.word(Self.usual + ["problem", "fence", "beacon"])
        let wanted = config.has("events") ? config.list("events", kinds) : Self.usual
        let person = config.optional("person", config.reference(to: "people"))
        let questions = Questions(config, person: person, mostButtons: destination.mostButtons, hub: hub) { [outbox] in
            outbox.add(Notice("button", $0))
        }
        if questions.areAllowed, wanted.contains("arrival") { hub.services.provide(ArrivalAsker(person: person)) }

        let pictures = Pictures.shared(in: hub)
        let send: (Command) -> Reply = { [outbox] command in
            let message = command["message"].string ?? command["message"].text
            guard !PhoneAppCommand.isUnsupported(message) else {
                return .accepted(
                    "\(message.abridged(to: 60)) is a command for Home Assistant's phone app, so nothing was sent.")
            }
            let withdraws = message == PhoneAppCommand.clear
            guard !withdraws || command["data"]["tag"].scalarText != nil else {
                return .accepted("\(message) needs the tag of the notification, so nothing was sent.")
            }
            var notice = Notice(withdraws ? Notice.withdrawal : "message", message, title: command["title"].scalarText)
            notice.picture = command["data"].picture.flatMap { $0.hasPrefix("http") ? nil : $0 }
            if let path = notice.picture, command.caller?.rights.maySee(pictures.entity(at: path)) == false {
                return .refused("not_allowed", "This login may not see that picture.")
            }
            notice.data = command["data"] == .null ? nil : command["data"].text
            guard notice.data?.utf8.count ?? 0 <= 4000 else {
                return .refused("malformed", "data may have 4000 bytes.")
            }
            return Reply(catching: {
                notice.buttons = try questions.buttons(in: command["data"])
                outbox.add(notice)
                return .ok
            })
        }
        hub.commands.offer(Action("notify.\(config.name)", "Sends a notification.", fields: Self.fields), send)
        let entity = hub.declare(Self.domain)
        entity.onAction(send)
        entity.limitBroker(
            to: [], otherwise: .refused("not_allowed", "Clients of the broker cannot send notifications."))
        entity.isHidden = true
        entity.state = "ready"
        // In Home Assistant, `notify.notify` stands for the first notifier.
        if hub.commands.offered("notify.notify") == nil {
            hub.commands.offer(Action("notify.notify", "Sends a notification.", fields: Self.fields), send)
        }
        hub.commandLine.answer("notify", named: config.name) { [outbox] _ in
            outbox.add(.test)
            return .accepted("It is on its way. `hubd status` shows whether it is still waiting.")
        }
        hub.services.shared("notifiers", NotifierRoutes.init).notifiers[config.name] = (outbox, person)
        let cameras = Self.cameras(config)
        hub.journal.onEvent { [outbox] type, members in
            let event = JSON.object(members)
            guard let kind = Self.kinds(of: event, type: type).first(where: wanted.contains) else { return }
            guard kind != "arrival" || Self.speaks(to: event["by"].string, for: person, hub: hub) else { return }
            var notice = Notice(kind, event["reason"].string ?? "", entity: event["entity"].string)
            notice.buttons = questions.buttons(about: event, type: type)
            notice.picture = notice.entity.flatMap { cameras[$0] }
            // A sensor's flat battery is no reason to wake the house every ten minutes.
            if event["reminder"].number ?? 0 > 1 { notice.data = JSON.object(["priority": "low"]).text }
            outbox.add(notice)
        }
        guard wanted.contains("fence") || wanted.contains("beacon") else { return }
        hub.entities.observe { [self] entity, change in
            if entity.id.domain == .person, wanted.contains("fence") { tellOfFences(entity, change) }
            if entity.deviceClass == "presence", !entity.isDiscovered, wanted.contains("beacon") {
                tellOfBeacon(entity, change)
            }
        }
    }

    public static var commands: [Subcommand] {
        [.remote("notify", operands: ["[NAME]"], summary: "Send a test notification.")]
    }

    /// Reads the camera for each door, by the door's entity id.
    private static func cameras(_ config: Config) -> [String: String] {
        guard config.raw("cameras")?.entries.isEmpty == false || config.isScalar("cameras") else { return [:] }
        let section = config.section("cameras")
        let pairs = section.node.entries.compactMap { door -> (String, String)? in
            do throws(BadValue) { _ = try config.reference(to: "garage").parse(door.key) } catch {
                section.fault(door.key, "this \(error.problem)", fix: error.fix)
            }
            guard let camera = section.entities(door.key).first else { return nil }
            if !["camera", "image"].contains(camera.domain.word) {
                section.fault(door.key, "it is no camera", fix: "Write one like camera.garage")
            }
            return ("cover.\(door.key)", camera.description)
        }
        return Dictionary(pairs) { $1 }
    }

    /// The household's notifier stands in for someone who has none of their own.
    private static func speaks(to traveller: String?, for owner: String?, hub: Context) -> Bool {
        owner == traveller || owner == nil && !hub.services.all(ArrivalAsker.self).contains { $0.person == traveller }
    }

    private static func kinds(of event: JSON, type: String) -> [String] {
        switch type {
        case "left_open", "lockout": [type]
        case "arrival" where event["decision"] == "in_doubt": [type]
        case "door_problem" where event["repeated"] == true: ["left_open", "problem"]
        case "door_problem" where event["needs_help"] == true, "problem" where event["needs_help"] == true:
            ["stuck", "problem"]
        case "door_problem": ["problem"]
        case "door" where event["guest"] == true && ["open", "toggle"].contains(event["action"]): ["guest"]
        case "entrance" where event["guest"] == true: ["guest"]
        default: []
        }
    }

    private func tellOfFences(_ person: Entity, _ change: Entity.Change) {
        // Someone whose tracker has lost them has not left.
        guard change.isNews, change.new.isKnown else { return }
        let zones = [change.old, change.new].map { $0.attributes["in_zones"]?.array?.compactMap(\.string) ?? [] }
        for (verb, from, to) in [("left", zones[0], zones[1]), ("arrived at", zones[1], zones[0])] {
            for zone in from where !to.contains(zone) {
                outbox.add(
                    Notice(
                        "fence", "\(person.label) \(verb) \(zone.trimmingPrefix("zone.")).", entity: "\(person.id)")
                )
            }
        }
    }

    private func tellOfBeacon(_ beacon: Entity, _ change: Entity.Change) {
        guard change.isNews, change.old.isKnown, change.new.isKnown, change.old.state != change.new.state else {
            return
        }
        let text = "The beacon \(beacon.id.name) is \(change.new.state == "on" ? "" : "no longer ")heard."
        outbox.add(Notice("beacon", text, entity: "\(beacon.id)"))
    }
}
