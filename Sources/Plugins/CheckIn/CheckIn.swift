import FoundationEssentials
import HubCore
import Services
import Signals

/// A board of who is in, for an office or a workshop.
public final class CheckIn: Plugin {
    public static let key = "check_in"
    public static let help = Help(
        "A board of who is in.",
        keys: [
            "people": "Who is on it. Everyone if left out.", "beacon": "A fixed beacon whose region counts as in.",
            "tags": "For each person who carries a tag, `PERSON: TAG`.",
        ])
    public static let layout = Layout.single
    public static var extensions: [any Extension] { routes(for: [:]) }

    private struct Visit: Codable, Equatable {
        let isIn: Bool
        let since: Date
    }

    public init(_ config: Config, hub: Context) {
        let person = config.reference(to: "people")
        let people =
            config.has("people") ? Set(config.list("people", person)).sorted() : hub.services.instances(of: "people")
        if people.isEmpty { config.fault(nil, "there is nobody to check in", fix: "Add someone under people") }
        func beacon(_ section: Config, _ key: String, isFixed: Bool) -> String? {
            guard let name = section.optional(key, config.reference(to: "beacon")), !name.isEmpty else { return nil }
            hub.onceAllDeclared {
                guard hub.services.all(KnownBeacon.self).contains(where: { $0.name == name && $0.isFixed != isFixed })
                else { return }
                section.fault(
                    key, isFixed ? "this is a tag, which tells of one person" : "this beacon is fixed, not carried",
                    fix: isFixed ? "Put it under tags, as PERSON: TAG" : "Put it under beacon")
            }
            return name
        }
        let fixed = beacon(config, "beacon", isFixed: true)
        let tags = config.section("tags")
        var board: [String: (_ isIn: Bool) -> Void] = [:]
        for name in people {
            let beacons = [fixed.map { "\($0)/\(name)" }, beacon(tags, name, isFixed: false)].compactMap(\.self)
            board[name] = Self.follow(name, beacons: beacons, hub: hub)
        }
        for route in Self.routes(for: board) { hub.services.provide(route) }
    }

    private static func routes(for board: [String: (_ isIn: Bool) -> Void]) -> [WebRoute] {
        [("checkin", true), ("checkout", false)].map { route, isIn in
            WebRoute("POST", "/api/v1/\(route)", for: .person) { request in
                guard let check = board[request.sender] else {
                    return WebResponse(status: 422, json: ["errors": ["This person is not on the board."]])
                }
                check(isIn)
                return WebResponse(status: 204)
            }
        }
    }

    /// Returns how to check the person in or out through the web API.
    private static func follow(_ person: String, beacons: [String], hub: Context) -> (_ isIn: Bool) -> Void {
        let entity = hub.declare(.binarySensor, "\(person)_checked_in")
        entity.deviceClass = "occupancy"
        let visit: Stored<Visit?> = hub.stored(person, default: nil)
        let newest = hub.stored("\(person).newest", default: Date(timeIntervalSince1970: 0))
        func show() {
            entity.attributes = ["person": .string(person), "since": JSON(visit.value?.since.rfc3339)]
            entity.state = visit.value?.isIn == true ? "on" : "off"
        }
        func check(isIn: Bool, at time: Date, via: String) {
            // A report that was held up on the phone must not undo a later call.
            guard time >= newest.value else { return }
            newest.value = time
            guard isIn != visit.value?.isIn ?? false else { return }
            visit.value = Visit(isIn: isIn, since: time)
            show()
            let action = isIn ? "in" : "out"
            let details: [String: JSON] = ["action": .string(action), "via": .string(via), "at": .string(time.rfc3339)]
            entity.record("check_in", "\(person) checked \(action).", by: person, details: details)
        }
        show()
        for subject in beacons {
            let wasHeard = hub.stored("\(person).\(subject)", default: false)
            hub.signals.on(BeaconReport.self, about: subject) { report in
                // A tag that is still absent after a restart has not left.
                guard report.source != .memory, report.presence != .unknown,
                    exchange(&wasHeard.value, with: report.presence == .heard) != (report.presence == .heard)
                        || report.source == .phone
                else { return }
                check(isIn: report.presence == .heard, at: report.time, via: "beacon")
            }
        }
        return { check(isIn: $0, at: hub.now.date, via: "web") }
    }
}
