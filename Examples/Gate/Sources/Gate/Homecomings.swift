import HubCore
import Services
import Signals

/// Lights the drive when someone crosses the home fence inwards, and counts how often that has happened.
public final class Homecomings: Plugin {
    public static let key = "homecomings"
    public static let layout = Layout.single
    public static let help = Help(
        "Lights the drive for whoever comes home.", keys: ["light": "The light to switch on."])
    public static var commands: [Subcommand] {
        [.remote("homecomings", summary: "Show how often each person has come home.")]
    }
    public static var extensions: [any Extension] {
        [
            USBRelay.driver,
            DomainDescriptor(tally, "A count.", actions: [Action("reset", "Sets it to 0.", word: "RESET")]),
        ]
    }

    private static let tally = EntityID.Domain(word: "tally")

    public init(_ config: Config, hub: Context) {
        let light = EntityID(.light, config.value("light", config.reference(to: "lights")))
        let total = hub.declare(Self.tally)
        let counts = hub.stored("counts", default: [String: Int]())
        var isAway: [String: Bool] = [:]
        func show() { total.state = "\(counts.value.values.reduce(0, +))" }
        func listing() -> Listing {
            Listing(counts.value.sorted(by: \.key).map { ["person": .string($0), "times": .number(Double($1))] })
        }

        show()
        // The signal comes with every position, so only a change of side is a homecoming.
        hub.signals.on(FenceReport.self, about: "home/+") { report, subject in
            let person = String(subject.dropFirst("home/".count))
            let wasAway = isAway.updateValue(!report.isInside, forKey: person)
            guard wasAway == true, report.isInside, !report.isRetained else { return }
            counts.value[person, default: 0] += 1
            show()
            hub.send(Command("turn_on", from: .local(by: person, via: Self.key)), to: light)
        }
        total.onAction { _ in
            counts.value = [:]
            show()
            return .ok
        }
        hub.status.addRow(to: "homecomings") { ["light": .string(light.name), "total": .string(total.state)] }
        hub.commandLine.answer("homecomings") { _ in
            .ok(["people": listing().json], display: listing().text(ifEmpty: "Nobody has come home yet."))
        }
        hub.services.provide(
            WebRoute("GET", "/api/homecomings", for: .household) { _ in WebResponse(json: listing().json) })
    }
}
