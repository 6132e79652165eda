export { default, metadata } from '@/app/(access)/join/[secret]/page';
