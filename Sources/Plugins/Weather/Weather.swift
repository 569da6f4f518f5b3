import FoundationEssentials
import HTTPClient
import HubCore
import Services
import Templates

/// The weather and its forecast from MET Norway, by the terms at https://api.met.no/doc/TermsOfService.
public final class Weather: ReplaceablePlugin {
    public static let key = "weather"
    public static let help = Help(
        "The weather and its forecast from MET Norway, which learns the place to about a kilometre.",
        keys: [
            "name": "Its name on dashboards.",
            "contact": "An email or web address. MET Norway asks for one with each request.",
            "latitude": "The place. That of the fence `home` if left out.", "longitude": "The same.",
            "elevation": "Metres above the sea, for better temperatures.",
            "units": "`us` gives °F, mph, inHg and inches.",
            "url": "Another server with the same format.",
        ])

    public static var extensions: [any Extension] {
        [DomainDescriptor(domain, "The weather.", states: Forecast.allConditions)]
    }

    private static let domain = EntityID.Domain(word: key)
    /// Each quantity's figures, its metric unit and its unit in the US.
    private static let quantities = [
        ("temperature", ["temperature", "templow", "dew_point"], "°C", "°F"), ("pressure", ["pressure"], "hPa", "inHg"),
        ("wind_speed", ["wind_speed", "wind_gust_speed"], "km/h", "mph"),
        ("precipitation", ["precipitation"], "mm", "in"),
    ]

    /// The weathers by their ids, for the action and the route that all share.
    private final class Directory {
        var all: [EntityID: Weather] = [:]

        init(hub: Context) {
            let fields = Targets.keys.map { Field.any($0) } + [Field.choice("type", ["daily", "hourly"]).required]
            hub.commands.offer(slow: Action("weather.get_forecasts", "Gives the forecast.", fields: fields)) {
                [unowned self] command, finish in
                let reply = Reply(catching: {
                    let named = Targets(of: command.name, in: command.data, among: hub.entities)
                    guard !named.entities.isEmpty, named.unknown.isEmpty else {
                        throw UsageError("entity_id must name a weather.")
                    }
                    let pairs = try named.entities.map {
                        ("\($0.id)", try forecast(of: $0, isDaily: command["type"] == "daily"))
                    }
                    return .ok(Dictionary(pairs.map { ($0, JSON.object($1)) }) { $1 })
                })
                if reply.error == nil { finish(reply) }
                return reply
            }
            hub.services.provide(
                WebRoute("GET", "/api/forecasts/*", for: .anyLogin) { [unowned self] request in
                    WebResponse(
                        .ok(try forecast(of: request.entity(in: hub), isDaily: request.query["type"] != "hourly")))
                })
        }

        private func forecast(of entity: Entity, isDaily: Bool) throws(Reply) -> [String: JSON] {
            guard let steps = all[entity.id]?.steps(isDaily: isDaily) else {
                throw .refused("unavailable", "\(entity.id) is unavailable, or is no weather.")
            }
            return ["forecast": .array(steps)]
        }
    }

    private let hub: Context
    private let entity: Entity
    private let timer: HubTimer
    private let isUS: Bool
    private var forecast: Forecast?

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        entity = hub.declare(Self.domain)
        entity.title = config.optional("name", .line)
        isUS = config.value("units", .word("metric", "us"), default: "metric") == "us"
        let request = Self.request(config, hub: hub)
        let copy = KeptCopy(for: config, hub: hub, lifetime: .seconds(6 * 3600))
        // The terms ask that hubs do not all call at the same minute.
        let interval = Duration.seconds(3000 + 2 * Int(hub.randomBytes(1)[0]))
        let poller = Poller<Forecast>(hub: hub, every: interval) {
            { [request = request(), now = hub.now.date] () throws(Failure) in
                try copy.fetch(request, at: now, reading: Forecast.init)
            }
        } then: { [self] in
            forecast = $0
            show()
        }
        hub.clock.onStep(poller.poll)
        Refreshers.shared(in: hub).add(entity, poller.poll)
        let directory = hub.services.shared("weathers", Directory.init)
        directory.all[entity.id] = self
        entity.onRemove { [id = entity.id] in directory.all[id] = nil }
    }

    private static func request(_ config: Config, hub: Context) -> () -> HTTPRequest {
        let usual = "https://api.met.no/weatherapi/locationforecast/2.0/complete"
        let server = config.optional("url", .webAddress(example: usual)) ?? usual
        config.require("contact", example: "you@example.org")
        let contact = config.optional("contact", .line.secret) ?? ""
        let elevation = config.optional("elevation", .integer(-500...9000)).map { "&altitude=\($0)" } ?? ""
        var place = [
            config.optional("latitude", .number(-90...90).secret),
            config.optional("longitude", .number(-180...180).secret),
        ]
        hub.onceAllDeclared {
            guard place.contains(nil) else { return }
            guard place == [nil, nil], let home = Place.home(in: hub) else {
                return config.fault(
                    nil, "it has no place", fix: "Add latitude and longitude, or the fence home under geofence")
            }
            place = [home.latitude, home.longitude]
        }
        return {
            let figures = place.map { ($0 ?? 0).text(decimals: 2) }
            var request = HTTPRequest("GET", "\(server)?lat=\(figures[0])&lon=\(figures[1])\(elevation)")
            request.headers = [("User-Agent", "hubd/\(hubdVersion) \(contact)")]
            (request.followsRedirects, request.mostAnswerBytes, request.timeout) = (true, 1 << 20, .seconds(30))
            return request
        }
    }

    private func show() {
        let now = hub.now.date
        guard let step = forecast?.present(at: now) else {
            entity.state = "unavailable"
            return
        }
        let units = Self.quantities.map { ("\($0.0)_unit", JSON.string(isUS ? $0.3 : $0.2)) }
        entity.attributes = figures(of: step).filter { !$0.key.hasPrefix("precipitation") }
            .merging(units + [("attribution", "Weather data from MET Norway, under CC BY 4.0")]) { $1 }
        entity.state = step.condition ?? "unknown"
        timer.start(after: .seconds(3600.001 - now.timeIntervalSince1970.truncatingRemainder(dividingBy: 3600)), show)
    }

    private func steps(isDaily: Bool) -> [JSON]? {
        guard let forecast, entity.state != "unavailable" else { return nil }
        return (isDaily ? forecast.daily(from: hub.now.date) : forecast.hourly(after: hub.now.date)).map { step in
            var members = figures(of: step).filter { !["pressure", "dew_point"].contains($0.key) }
            members["datetime"] = .string(Timestamp(utc: step.time).asState(isDay: false))
            members["condition"] = step.condition.map(JSON.string)
            return .object(members)
        }
    }

    private func figures(of step: Forecast.Step) -> [String: JSON] {
        let pairs = step.figures.map { name, number -> (String, JSON) in
            let quantity = isUS ? Self.quantities.first { $0.1.contains(name) } : nil
            let converted = quantity.flatMap { UnitConversion(from: $0.2, to: $0.3)?(number) }
            let decimals = name == "humidity" || quantity?.0 == "temperature" ? 0 : converted == nil ? 1 : 2
            return (name, .number((converted ?? number).rounded(decimals: decimals)))
        }
        return Dictionary(pairs) { $1 }
    }
}
