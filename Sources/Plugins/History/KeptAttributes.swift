import HubCore

// The few attributes that have a history. Each is a series of its own, named like `climate.hall:temperature`.
extension EntityID {
    var keptAttributes: [String] {
        switch domain.word {
        case "climate": ["current_temperature", "temperature", "target_temp_low", "target_temp_high"]
        case "water_heater": ["current_temperature", "temperature"]
        case "weather": ["temperature"]
        default: []
        }
    }

    /// The names of the entity's own series, and of those of its attributes.
    var withKeptAttributes: [EntityID] { [self] + keptAttributes.map(series) }

    func series(of attribute: String) -> EntityID { EntityID(domain, "\(name):\(attribute)") }
}
