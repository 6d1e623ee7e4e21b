// `--import tsx` leaves worker threads without a loader, and training runs on one.
import { register } from 'tsx/esm/api';

register();
