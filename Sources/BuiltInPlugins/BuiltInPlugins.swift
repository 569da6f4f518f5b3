import ArrivalPlugin
import AutomationsPlugin
import BeaconPlugin
import CalendarsPlugin
import CamerasPlugin
import CheckInPlugin
import DistancePlugin
import DoorSensorPlugin
import ESPHomePlugin
import EnergyPlugin
import EngineSoundPlugin
import GaragePlugin
import GeofencePlugin
import GroupsPlugin
import HealthPlugin
import HelpersPlugin
import HistoryPlugin
import HomeAssistantAPIPlugin
import HomeAssistantPlugin
import HomeKitPlugin
import HouseImport
import HouseSetup
import HubCore
import LightsPlugin
import MQTTEntitiesPlugin
import MetersPlugin
import NotifyPlugin
import OutsideCommandsPlugin
import PeoplePlugin
import RemoteRelayPlugin
import RestPlugin
import ThermostatPlugin
import WeatherPlugin
import WebPlugin

/// The plugins that come with hubd. A hub of your own passes these and its own to `runCommandLine`.
public var builtInPlugins: [any Plugin.Type] {
    let garage: [any Plugin.Type] = [
        People.self, Geofence.self, Beacon.self, DoorSensor.self, Lights.self, Garage.self, Arrival.self, Distance.self,
        EngineSound.self,
    ]
    let families = [mqttEntityPlugins, helperPlugins, groupPlugins, meterPlugins, outsideCommandPlugins, cameraPlugins]
    return garage + families.flatMap { $0 } + [
        Thermostat.self, CalendarEntity.self, Rest.self, Weather.self, Energy.self,
        ESPHome.self, Scene.self, TemplateEntities.self,
        InputBoolean.self, Countdown.self, Script.self, Automations.self, CheckIn.self, Notify.self, HomeAssistant.self,
        HomeKit.self, Web.self, HomeAssistantAPI.self, History.self, HealthEntities.self, RemoteRelay.self,
    ]
}

public var builtInCommands: [Subcommand] { setupCommands + importCommands }
