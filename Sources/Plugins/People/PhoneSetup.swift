import FoundationEssentials
import HubCore
import QRCodes
import Services
import Signals

/// `hubd phone`: a link, and its QR code, that sets up one person's OwnTracks app.
struct PhoneSetup {
    static var command: Subcommand {
        .remote(
            "phone", operands: ["NAME"], summary: "Show a QR code that sets up a person's OwnTracks app.",
            options: [
                .init(
                    "--url", "URL", help: "How the phone reaches the hub or the broker, such as https://hub.example."),
                .init("--renew", help: "Over MQTT, replace the password of an account that exists."),
            ])
    }

    let person: String
    let topic: String?
    let key: String?
    let password: String?
    let hub: Context

    private var isApproachWatched: Bool { hub.services.all(WatchedApproach.self).contains { $0.person == person } }

    func answer(_ arguments: Arguments) throws -> Reply {
        var (settings, address) = try password.map { try http(password: $0, arguments) } ?? mqtt(arguments)
        settings.merge([
            "_type": "configuration", "auth": true, "username": .string(person),
            "tid": .string(String(person.prefix(2))),
            "monitoring": 1, "cmd": true, "usePassword": true, "allowRemoteLocation": true,
            "encryptionKey": .string(key ?? ""), "waypoints": .array(regions),
        ]) { own, _ in own }
        // Remote configuration lets whoever can command the phone redirect it. The code holds a password only where the
        // hub checks the logins itself, and there nobody else can send the phone a command.
        settings["remoteConfiguration"] = .bool(isApproachWatched && settings["password"] != nil)
        if isApproachWatched { settings.merge(Pace.settings) { own, _ in own } }
        let text = Data(JSON.object(settings).text.utf8).base64EncodedString()
        // Android would read a bare plus as a space.
        let link =
            "owntracks:///config?inline="
            + text.replacing("+", with: "%2B").replacing("/", with: "%2F").replacing("=", with: "%3D")
        guard let code = QRCode(link) else { throw Failure("There are too many fences and beacons for one QR code.") }
        let notes = [
            "In OwnTracks, allow configuration from outside, then scan this with the camera. It holds secrets.",
            NetworkAddress.parse(address, defaultPort: 1)?.isLoopback == true
                ? "The address \(address) is this machine's own, which a phone cannot reach."
                : "The phone will use \(address).",
            address.hasPrefix("http://")
                ? "An iPhone refuses an address without https. The hub needs a certificate for it, or web.url for a proxy."
                : nil,
            settings["password"] == nil ? "Type the password of your broker's user \(person) into the app." : nil,
        ].compactMap(\.self)
        return .ok(
            [
                "link": .string(link), "qr": code.json,
                "notes": .array(notes.map(JSON.string)),
            ],
            display: ([code.drawn, link, ""] + notes).joined(separator: "\n"))
    }

    private func http(password: String, _ arguments: Arguments) throws -> ([String: JSON], address: String) {
        let address = arguments["--url"] ?? hub.services.all(WebAddress.self).first?.url ?? ""
        guard address.hasPrefix("http://") || address.hasPrefix("https://") else {
            throw UsageError("This person has a password, so the phone uses HTTP. Start --url with https://.")
        }
        let url = address + (address.hasSuffix("/") ? "" : "/") + "api/owntracks"
        return (["mode": 3, "url": .string(url), "password": .string(password), "deviceId": "phone"], address)
    }

    private func mqtt(_ arguments: Arguments) throws -> ([String: JSON], address: String) {
        let known = hub.broker.address
        let url = arguments["--url"] ?? "\(known.usesTLS ? "mqtts" : "mqtt")://\(known)"
        let usesTLS = url.hasPrefix("mqtts://")
        guard usesTLS || url.hasPrefix("mqtt://"),
            let address = NetworkAddress.parse(url, defaultPort: usesTLS ? 8883 : 1883)
        else {
            throw UsageError("This person has no password, so the phone uses MQTT. Write --url mqtts://HOST:PORT.")
        }
        var settings: [String: JSON] = [
            "mode": 0, "host": .string(address.host), "port": .number(Double(address.port)), "tls": .bool(usesTLS),
            "mqttProtocolLevel": 4, "sub": true, "ws": false, "pubTopicBase": JSON(topic),
            "subTopic": "\(topic ?? "")/cmd",
            "deviceId": JSON(topic?.topicLevels.last),
            // Android's own client id is the phone's model, so two phones of one model would throw each other off the
            // broker.
            "clientId": "owntracks\(String((topic ?? "").utf8.stableHash, radix: 36))",
        ]
        guard hub.broker.isPrivate, hub.broker.bridge?.description != address.description else {
            return (settings, url)
        }
        do {
            settings["password"] = JSON(
                try hub.accounts.add(
                    for: person, role: Phone.role, renewing: arguments.has("--renew"), by: arguments.user))
        } catch let refusal as Reply where refusal.error == "duplicate" {
            throw Reply.refused(
                "duplicate",
                "The phone's password at the broker cannot be shown again. Renew it (--renew), which signs out the phone that has it."
            )
        }
        return (settings, url)
    }

    private var regions: [JSON] {
        func region(_ label: String, id: String, at place: Place?, radius: Double) -> JSON {
            [
                "_type": "waypoint", "desc": .string(label), "rad": .number(radius.rounded()), "rid": "hubd-\(id)",
                "lat": .number(place?.latitude ?? 0), "lon": .number(place?.longitude ?? 0),
                // Android tells regions apart by this time, so it must be the same at each scan.
                "tst": .number(Double(1_600_000_000 + id.utf8.stableHash % 100_000_000)),
            ]
        }
        let places = hub.services.all(Place.self)
        let home = places.first { $0.name == FenceReport.home }
        let beacons = hub.services.all(KnownBeacon.self).filter { $0.isFixed && !$0.region.isEmpty }
        let approach = (isApproachWatched ? home : nil).map {
            [region(Pace.regionLabel, id: Pace.region, at: $0, radius: $0.radius + Pace.margin)]
        }
        let fences = places.map {
            region(
                approach != nil && $0.name == home?.name ? Pace.homeLabel : $0.name, id: $0.name, at: $0,
                radius: $0.radius)
        }
        return fences + (approach ?? [])
            + beacons.map {
                region(([$0.name] + $0.region).joined(separator: ":"), id: "beacon-\($0.name)", at: home, radius: 0)
            }
    }
}
