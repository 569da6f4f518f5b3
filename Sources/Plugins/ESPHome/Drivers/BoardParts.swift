import ESPHomeAPI
import HubCore

/// Who made a garage door's board.
enum Maker {
    case ratgdo, konnected

    init?(project: String) {
        if project.hasPrefix("ratgdo.") {
            self = .ratgdo
        } else if project.hasPrefix("konnected.garage-door") {
            self = .konnected
        } else {
            return nil
        }
    }

    /// The key under `relay:`.
    var driver: String { self == .ratgdo ? "ratgdo_esphome" : "konnected" }
}

/// The entities of a garage door's board, by the names that its maker's firmware gives them.
struct BoardParts {
    let cover: Part
    let obstruction: Part?
    /// The opener's own lamp, which keeps its beam powered while it is on.
    let lamp: Part?
    /// The contact at the floor, on a board that reads contacts and does not talk to the opener.
    let floor: (part: Part, isOnWhenClosed: Bool)?
    let top: Part?
    /// The blaQ's word on whether the opener has answered.
    let synced: Part?
    /// The count of openings, which a ratgdo has only once a Security+ 2.0 opener has answered.
    let openings: Part?
    let openingTime: Part?
    let closingTime: Part?
    let closingDelay: Part?

    init(_ contents: Contents, of maker: Maker) throws(Failure) {
        func part(_ name: String, _ kind: EntityMessages) -> Part? { contents.parts(named: name, of: [kind]).first }
        let project = contents.device.text("project")
        guard Maker(project: project) == maker else {
            let advice = Maker(project: project).map { "Write \($0.driver) in place of \(maker.driver)" }
            throw Failure(
                "it runs \(project.isEmpty ? "a firmware of its own" : project.abridged(to: 60).printable). \(advice ?? "Use its switch as the relay, with the driver esphome")"
            )
        }
        guard case let covers = contents.parts.filter(\.isGarageDoor), covers.count == 1 else {
            throw Failure("it must have exactly one cover of the class garage")
        }
        cover = covers[0]
        obstruction = part("Obstruction", .binarySensor)
        lamp = part(maker == .ratgdo ? "Light" : "Garage Light", .light)
        synced = maker == .konnected ? part("Synced", .binarySensor) : nil
        floor =
            maker == .ratgdo
            ? part("Close limit switch", .binarySensor).map { ($0, true) }
            : synced == nil ? part("Wired Sensor", .binarySensor).map { ($0, false) } : nil
        top = part("Open limit switch", .binarySensor)
        openings = part("Openings", .sensor)
        openingTime = part("Opening duration", .number)
        closingTime = part("Closing duration", .number)
        closingDelay = part("Closing Delay", .number)
        if maker == .ratgdo || synced != nil, obstruction == nil {
            throw Failure("it has no binary sensor named Obstruction, as its maker's firmware has")
        }
        if project.contains("drycontact"), floor == nil || top == nil {
            throw Failure("it has dry contacts without both limit switches. Use the firmware for those")
        }
        if maker == .konnected, synced == nil, floor == nil {
            throw Failure("it has no binary sensor named Synced or Wired Sensor, as Konnected's own firmware has")
        }
    }
}
