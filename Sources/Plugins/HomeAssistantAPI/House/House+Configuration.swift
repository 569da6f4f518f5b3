import HubCore
import Services

// The hub's settings as Home Assistant's configuration.
extension House {
    /// A limited token learns only roughly where the house is, which is enough to work out the sun.
    func configuration(for rights: Rights) -> JSON {
        let home = Place.home(in: hub)
        func degrees(_ exact: Double?) -> JSON { .number(exact?.rounded(decimals: rights.hasWholeHouse ? 6 : 0) ?? 0) }
        let isAmerican = hub.entities.all.first { $0.deviceClass == "temperature" && $0.isDiscovered }?.unit == "°F"
        let units: JSON = [
            "length": "km", "accumulated_precipitation": "mm", "area": "m²", "mass": "g", "pressure": "Pa",
            "temperature": isAmerican ? "°F" : "°C", "volume": "L", "wind_speed": "m/s",
        ]
        return [
            "state": "RUNNING", "version": .string(HomeAssistantAPI.version),
            "location_name": .string(home?.title ?? "Home"),
            "latitude": degrees(home?.latitude), "longitude": degrees(home?.longitude), "elevation": 0,
            "radius": .number(home?.radius ?? 100), "time_zone": .string(LocalTime.zoneName), "unit_system": units,
            "components": components, "config_dir": "", "config_source": "yaml", "country": .null, "currency": "EUR",
            "language": "en", "debug": false, "recovery_mode": false, "safe_mode": false, "external_url": .null,
            "internal_url": .null, "allowlist_external_dirs": [], "allowlist_external_urls": [],
            "whitelist_external_dirs": [], "logging": ["log_file_disabled_reason": .null],
        ]
    }

    var components: JSON {
        let own = ["api", "config", "homeassistant", "http", "logbook", "websocket_api"]
        let history = hub.services.all(RecordedStates.self).isEmpty ? [] : ["history", "recorder"]
        return .array((own + history + hub.entities.domains.map(\.name.word)).sorted().map(JSON.string))
    }
}
